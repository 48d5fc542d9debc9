#include "emulator/objects/object_table.h"

#include "emulator/objects/rules.h"
#include "emulator/objects/usage.h"
#include "support/handles.h"

namespace clhsm::emulator {
namespace {

// The likelier to be unique comes first.
constexpr std::array names{CKA_ID, CKA_LABEL};

// Nothing for an empty name, which most objects may share.
std::optional<std::size_t> hash_of(const Attributes& object, CK_ATTRIBUTE_TYPE name) {
    const ByteView value = object.bytes_or_none(name);
    if (value.empty()) return std::nullopt;
    return std::hash<std::string_view>()(text_of(value)) + name;
}

std::size_t session_size(const ObjectTable::Entry& entry) {
    return entry.stored_id == 0 ? entry.object->attributes().encoded().size() : 0;
}

// An edit that leaves the ledger must leave the uses in it, also those of operations that are still running.
void attach_uses(const ObjectTable::Entry& entry, const Object* before) {
    const Object& key = *entry.object;
    if (entry.stored_id != 0 || key.uses || !is_counted(key.attributes())) return;
    const bool goes_on =
        before != nullptr && before->uses && ledger_of(before->attributes()) == ledger_of(key.attributes());
    key.uses = goes_on ? before->uses : std::make_shared<std::atomic<std::uint64_t>>(0);
}

} // namespace

const ObjectTable::Entry& ObjectTable::find(CK_OBJECT_HANDLE handle) const {
    static const Immortal<Entry> none;
    const auto found = entries_.find(handle);
    return found == entries_.end() ? *none : found->second;
}

CK_OBJECT_HANDLE ObjectTable::handle_of(std::uint64_t stored_id) const {
    const auto found = by_stored_id_.find(stored_id);
    return found == by_stored_id_.end() ? CK_INVALID_HANDLE : found->second;
}

std::vector<CK_OBJECT_HANDLE> ObjectTable::search(const Attributes& wanted) const {
    std::vector<CK_OBJECT_HANDLE> found;
    for (const CK_ATTRIBUTE_TYPE name : names) {
        const std::optional<std::size_t> hash = hash_of(wanted, name);
        if (!hash) continue;
        for (auto at = by_name_.lower_bound({*hash, 0}); at != by_name_.end() && at->first == *hash; ++at) {
            if (matches(entries_.at(at->second).object->attributes(), wanted)) found.push_back(at->second);
        }
        return found;
    }
    for (const auto& [handle, entry] : entries_) {
        if (matches(entry.object->attributes(), wanted)) found.push_back(handle);
    }
    std::sort(found.begin(), found.end());
    return found;
}

void ObjectTable::index_names(CK_OBJECT_HANDLE handle, const Attributes& object, bool is_present) {
    for (const CK_ATTRIBUTE_TYPE name : names) {
        const std::optional<std::size_t> hash = hash_of(object, name);
        if (hash && is_present) by_name_.emplace(*hash, handle);
        if (hash && !is_present) by_name_.erase({*hash, handle});
    }
}

CK_OBJECT_HANDLE ObjectTable::add(Entry entry) {
    const CK_OBJECT_HANDLE handle = handles_.next_for(entry.stored_id);
    put(handle, std::move(entry));
    return handle;
}

void ObjectTable::put(CK_OBJECT_HANDLE handle, Entry entry) {
    const Entry& added = entries_.emplace(handle, std::move(entry)).first->second;
    attach_uses(added, nullptr);
    session_bytes_ += session_size(added);
    index_names(handle, added.object->attributes(), true);
    if (added.stored_id != 0) {
        by_stored_id_.emplace(added.stored_id, handle);
    } else {
        by_session_.emplace(added.session, handle);
        if (added.original != 0) by_original_.emplace(added.original, handle);
    }
}

void ObjectTable::replace(CK_OBJECT_HANDLE handle, ObjectPointer changed) {
    Entry& entry = entries_.at(handle);
    ObjectPointer& object = entry.object;
    if (object->attributes() == changed->attributes()) return;
    const ObjectPointer before = std::exchange(object, std::move(changed));
    attach_uses(entry, before.get());
    session_bytes_ += session_size(entry) - session_size({before, entry.stored_id});
    rings_.forget(handle);
    index_names(handle, before->attributes(), false);
    index_names(handle, object->attributes(), true);
}

void ObjectTable::put_stored(std::uint64_t stored_id, ObjectPointer object) {
    // After an older store has been put back, an id may have gone to another object, which must not inherit a handle.
    const CK_OBJECT_HANDLE handle = handle_of(stored_id);
    const ObjectPointer& present = find(handle).object;
    if (present && same_bytes(present->attributes().bytes(CKA_OUID), object->attributes().bytes(CKA_OUID)))
        return replace(handle, std::move(object));
    remove(handle);
    add({std::move(object), stored_id});
}

ObjectTable::Entry ObjectTable::take(CK_OBJECT_HANDLE handle) {
    const auto node = entries_.extract(handle);
    if (!node) return {};
    session_bytes_ -= session_size(node.mapped());
    rings_.forget(handle);
    index_names(handle, node.mapped().object->attributes(), false);
    by_stored_id_.erase(node.mapped().stored_id);
    by_session_.erase({node.mapped().session, handle});
    by_original_.erase({node.mapped().original, handle});
    return std::move(node.mapped());
}

void ObjectTable::move(CK_OBJECT_HANDLE from, CK_OBJECT_HANDLE to) { put(to, take(from)); }

void ObjectTable::remove(CK_OBJECT_HANDLE handle) {
    const std::uint64_t id = take(handle).stored_id;
    for (auto at = by_original_.lower_bound({id, 0}); at != by_original_.end() && at->first == id;)
        take((at++)->second);
}

void ObjectTable::remove_session(CK_SESSION_HANDLE session) {
    for (auto at = by_session_.lower_bound({session, 0}); at != by_session_.end() && at->first == session;)
        remove((at++)->second);
}

void ObjectTable::remove_if(const std::function<bool(const Entry&)>& condition) {
    std::vector<CK_OBJECT_HANDLE> chosen; // first, since one may take others with it
    for (const auto& [handle, entry] : entries_) {
        if (condition(entry)) chosen.push_back(handle);
    }
    for (const CK_OBJECT_HANDLE handle : chosen) remove(handle);
}

void ObjectTable::lock() {
    remove_if([](const Entry& entry) { return entry.object->attributes().flag(CKA_PRIVATE); });
    for (const auto& [handle, entry] : entries_) {
        const Attributes& object = entry.object->attributes();
        if (entry.stored_id != 0 && has_secrets(object)) replace(handle, without_secrets(object));
    }
}

} // namespace clhsm::emulator

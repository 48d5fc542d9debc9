#include "emulator/objects/object_table.h"

#include "emulator/objects/rules.h"

namespace clhsm::emulator {

CK_OBJECT_HANDLE ObjectTable::add(Entry entry) {
    return entries_.emplace(handles_.next(), std::move(entry)).first->first;
}

const ObjectTable::Entry* ObjectTable::find(CK_OBJECT_HANDLE handle) const {
    const auto found = entries_.find(handle);
    return found == entries_.end() ? nullptr : &found->second;
}

std::vector<CK_OBJECT_HANDLE> ObjectTable::search(const Attributes& wanted) const {
    std::vector<CK_OBJECT_HANDLE> found;
    for (const auto& [handle, entry] : entries_) {
        if (matches(entry.object->attributes(), wanted)) found.push_back(handle);
    }
    return found;
}

void ObjectTable::replace(CK_OBJECT_HANDLE handle, Attributes attributes) {
    entries_.at(handle).object = std::make_shared<Object>(std::move(attributes));
}

void ObjectTable::remove_if(const std::function<bool(const Entry&)>& condition) {
    std::erase_if(entries_, [&](const auto& pair) { return condition(pair.second); });
}

void ObjectTable::set_token_objects(std::map<std::int64_t, Attributes> stored) {
    remove_if([&](const Entry& entry) { return entry.stored_id != 0 && !stored.contains(entry.stored_id); });
    for (const auto& [handle, entry] : entries_) {
        auto node = stored.extract(entry.stored_id);
        if (node && node.mapped().all() != entry.object->attributes().all()) replace(handle, std::move(node.mapped()));
    }
    for (auto& [id, attributes] : stored) add({std::make_shared<Object>(std::move(attributes)), id});
}

void ObjectTable::lock() {
    remove_if([](const Entry& entry) { return entry.object->attributes().flag(CKA_PRIVATE); });
    for (const auto& [handle, entry] : entries_) {
        if (entry.stored_id == 0 || !entry.object->attributes().has(CKA_VALUE)) continue;
        Attributes locked = entry.object->attributes();
        locked.erase(CKA_VALUE);
        replace(handle, std::move(locked));
    }
}

} // namespace clhsm::emulator

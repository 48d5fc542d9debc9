#include "emulator/partition/objects.h"

#include "emulator/objects/changes.h"
#include "emulator/objects/strict.h"
#include "emulator/store/change.h"

namespace clhsm::emulator {
namespace {

const Attributes& visible(const ObjectTable::Entry& found) {
    require(found.object != nullptr, CKR_OBJECT_HANDLE_INVALID, "there is no such object");
    return found.object->attributes();
}

// `after` has the count so far, which stays in the ledger unless a new one is being set.
void settle_ledger(const Attributes& stored, const Attributes& changes, Attributes& after,
                   const std::function<Ledger()>& fresh) {
    if (needs_ledger(after) || changes.has(CKA_USAGE_COUNT)) return start_ledger(after, fresh());
    if (is_counted(after)) after.set_number(CKA_USAGE_COUNT, stored.number(CKA_USAGE_COUNT));
}

Ledger ledger_in(Change& change, std::uint64_t id) { return {random_number(), change.record().own_counter(), id}; }

} // namespace

ObjectTable::Entry PartitionObjects::find_entry(CK_OBJECT_HANDLE handle) {
    ObjectTable::Entry found = entry(handle);
    if (found.stored_id == 0 && found.original == 0) return found;
    view_.glance();
    return entry(handle);
}

ObjectPointer PartitionObjects::find(CK_OBJECT_HANDLE handle) { return find_entry(handle).object; }

std::pair<ObjectPointer, StoredKey> PartitionObjects::find_key(CK_OBJECT_HANDLE handle) {
    const ObjectTable::Entry found = find_entry(handle);
    if (found.original == 0) return {found.object, {found.stored_id != 0 ? found.object : nullptr, found.stored_id}};
    const PartitionView::Reading state = view_.read();
    return {found.object, {state->objects.find(state->objects.handle_of(found.original)).object, found.original}};
}

ObjectPointer PartitionObjects::find_to_show(CK_OBJECT_HANDLE handle) {
    const ObjectTable::Entry found = find_entry(handle);
    if (!found.object || !is_counted(found.object->attributes())) return found.object;
    const std::uint64_t uses = found.stored_id == 0 ? found.object->uses->load()
                                                    : view_.meter().allowances().uses(view_.store(), view_.slot(),
                                                                                      {found.object, found.stored_id});
    return std::make_shared<Object>(with_count(found.object->attributes(), uses));
}

KeyRings& PartitionObjects::key_rings() {
    view_.glance();
    view_.rings().forget_if_ended(today());
    return view_.rings();
}

std::vector<CK_OBJECT_HANDLE> PartitionObjects::search(const Attributes& wanted) {
    const auto look = [&] { return view_.read()->objects.search(wanted); };
    // What a stuck store last held is good enough to find a key, but not to say that there is none.
    if (view_.store().is_stuck()) {
        view_.glance();
        if (std::vector<CK_OBJECT_HANDLE> found = look(); !found.empty()) return found;
    }
    view_.catch_up(view_.take_turn());
    return look();
}

std::uint64_t PartitionObjects::original_of(CK_OBJECT_HANDLE handle) const {
    if (!view_.store().is_served()) return 0;
    const ObjectTable::Entry found = entry(handle);
    require(found.object != nullptr, CKR_KEY_HANDLE_INVALID, "the key has just been destroyed");
    if (!has_secrets(found.object->attributes())) return 0;
    return found.stored_id != 0 ? found.stored_id : found.original;
}

void PartitionObjects::check_may_change(const Caller& caller, const Attributes& object) const {
    const Role now = view_.role();
    const Role limited = now ? now : view_.privileges().only_role;
    const bool is_private = object.flag(CKA_PRIVATE);
    require(caller.can_write || !object.flag(CKA_TOKEN), CKR_SESSION_READ_ONLY,
            "a token object needs a read/write session");
    require(uses_keys(now) || !is_private, CKR_USER_NOT_LOGGED_IN, "a private object needs the crypto officer's login");
    // They may still hold a peer's public key or certificate for the session, as anyone may.
    require((limited != CKU_CRYPTO_USER && limited != CKU_AUDIT) ||
                !(object.flag(CKA_TOKEN) || is_private || has_secrets(object)),
            CKR_USER_NOT_AUTHORIZED, "only the crypto officer creates, changes and destroys keys");
}

std::vector<CK_OBJECT_HANDLE> PartitionObjects::add(const Caller& caller, std::vector<Attributes> objects,
                                                    std::string_view event, std::uint64_t original) {
    const auto check = [&](bool is_strict) {
        for (const Attributes& object : objects) {
            check_may_change(caller, object);
            require(!object.flag(CKA_TRUSTED) || view_.may_trust(), CKR_ATTRIBUTE_READ_ONLY,
                    "only the security officer marks an object as trusted, and over TCP only with `clhsm key trust`");
        }
        if (is_strict) require_separate_uses(objects);
    };
    std::vector<std::uint64_t> ids(objects.size());
    PartitionView::Turn turn;
    if (std::any_of(objects.begin(), objects.end(), [](const Attributes& object) { return object.flag(CKA_TOKEN); })) {
        turn = view_.take_turn();
        check(false);
        view_.change_store(turn, [&](Change& change) {
            check(change.record().policy.keys == KeyPolicy::strict);
            for (std::size_t i = 0; i < objects.size(); i++) {
                if (!objects[i].flag(CKA_TOKEN)) continue;
                if (needs_ledger(objects[i]))
                    start_ledger(objects[i], ledger_in(change, change.record().last_object_id + 1));
                ids[i] = change.add(objects[i]);
                change.log(event, objects[i]);
            }
        });
    }

    std::vector<CK_OBJECT_HANDLE> handles;
    handles.reserve(objects.size());
    const PartitionView::Writing state = view_.write();
    if (!turn) check(view_.known_policy() == KeyPolicy::strict); // here, so that no logout can come between
    require(turn.owns_lock() || original == 0 || state->objects.handle_of(original) != CK_INVALID_HANDLE,
            CKR_OBJECT_HANDLE_INVALID, "the key has just been destroyed");
    for (std::size_t i = 0; i < objects.size(); i++) {
        if (needs_ledger(objects[i])) start_ledger(objects[i], {random_number()});
        handles.push_back(ids[i] != 0 ? state->objects.handle_of(ids[i])
                                      : state->objects.add({std::make_shared<Object>(std::move(objects[i])), 0,
                                                            caller.session, original}));
    }
    return handles;
}

void PartitionObjects::edit(const Caller& caller, CK_OBJECT_HANDLE handle, const Attributes& changes) {
    const auto edited = [&](const Attributes& before, bool is_strict) {
        check_may_change(caller, before);
        return edit_attributes(before, changes,
                               {.is_by_so = view_.may_trust(),
                                .is_strict = is_strict,
                                .is_by_limited_officer = view_.role() == CKU_LIMITED_CRYPTO_OFFICER});
    };
    if (entry(handle).stored_id == 0) {
        const bool strict = view_.key_policy() == KeyPolicy::strict;
        const PartitionView::Writing state = view_.write();
        const ObjectTable::Entry& found = state->objects.find(handle);
        const Attributes& kept = visible(found);
        Attributes after = edited(is_counted(kept) ? with_count(kept, *found.object->uses) : kept, strict);
        settle_ledger(kept, changes, after, [] { return Ledger{random_number()}; });
        return state->objects.replace(handle, std::move(after));
    }

    // A token object is edited within the write, on top of whatever another process last made of it.
    const PartitionView::Turn turn = view_.take_turn();
    const ObjectTable::Entry found = entry(handle);
    check_may_change(caller, visible(found));
    if (is_counted(visible(found)))
        view_.meter().allowances().give_back(view_.store(), view_.slot(), Store::Patience::wait);
    view_.change_store(turn, [&](Change& change) {
        const Attributes kept = change.read(found.stored_id, visible(found));
        const Attributes before =
            is_counted(kept) ? with_count(kept, uses_in_store(change.transaction(), view_.slot(), kept)) : kept;
        Attributes after = edited(before, change.record().policy.keys == KeyPolicy::strict);
        const DescribedChanges described = describe_changes(before, after);
        settle_ledger(kept, changes, after, [&] { return ledger_in(change, found.stored_id); });
        change.replace(found.stored_id, after);
        change.log("object-changed", after, described.plain, described.names);
    });
}

void PartitionObjects::destroy(const Caller& caller, std::span<const CK_OBJECT_HANDLE> handles) {
    const auto check = [&](const Attributes& object) {
        check_may_change(caller, object);
        require(object.flag(CKA_DESTROYABLE), CKR_ACTION_PROHIBITED, "the object's CKA_DESTROYABLE is false");
    };
    PartitionView::Turn turn;
    if (std::ranges::any_of(handles, [&](CK_OBJECT_HANDLE handle) { return entry(handle).stored_id != 0; }))
        turn = view_.take_turn();
    std::map<CK_OBJECT_HANDLE, ObjectTable::Entry> doomed;
    for (const CK_OBJECT_HANDLE handle : handles) {
        const auto [place, is_new] = doomed.emplace(handle, entry(handle));
        require(is_new, CKR_ARGUMENTS_BAD, "an object is listed twice");
        check(visible(place->second));
    }
    if (turn) {
        view_.change_store(turn, [&](Change& change) {
            for (const auto& listed : doomed) {
                const ObjectTable::Entry& found = listed.second;
                if (found.stored_id == 0) continue;
                const Attributes object = change.read(found.stored_id, visible(found));
                check(object);
                change.remove(found.stored_id);
                change.log("object-destroyed", object);
            }
        });
    }
    for (const auto& [handle, found] : doomed) {
        if (found.stored_id == 0) view_.write()->objects.remove(handle);
    }
}

void PartitionObjects::log(std::string_view event, std::span<const Attributes* const> objects, std::string_view more) {
    const PartitionView::Turn turn = view_.take_turn();
    for (const Attributes* object : objects)
        require(view_.role() || !object->flag(CKA_PRIVATE), CKR_USER_NOT_LOGGED_IN, "no one is logged in");
    view_.change_store(turn, [&](Change& change) {
        for (const Attributes* object : objects) change.log(event, *object, more);
    });
}

} // namespace clhsm::emulator

// A partition's objects, and keeping them in step with the store.
#include "emulator/objects/rules.h"
#include "emulator/partition.h"

namespace clhsm::emulator {
namespace {

void check_can_write(const Caller& caller, const Attributes& object) {
    require(caller.can_write || !object.flag(CKA_TOKEN), CKR_SESSION_READ_ONLY,
            "a token object needs a read/write session");
}

} // namespace

// The security officer holds the key only to set the user's PIN.
ObjectCodec Partition::codec() const { return {record().serial, role_ == CKU_USER ? ByteView(key_) : ByteView()}; }

void Partition::refresh(Store::Transaction& transaction) {
    std::optional<PartitionRecord> current = transaction.partition(slot_);
    if (record_ && (!current || current->serial != record_->serial)) { // initialised again, with a new key
        forget_login();
        objects_.remove_if([](const ObjectTable::Entry& /*entry*/) { return true; });
        loaded_generation_.reset();
    }
    record_ = std::move(current);
    if (!record_ || loaded_generation_ == record_->generation) return;

    std::map<std::int64_t, Attributes> stored;
    for (const ObjectRecord& object : transaction.objects(slot_)) {
        std::optional<Attributes> attributes = codec().decode(object);
        if (!attributes) transaction.throw_damaged("object " + std::to_string(object.id) + " has been changed");
        if (!attributes->all().empty()) stored.emplace(object.id, std::move(*attributes));
    }
    objects_.set_token_objects(std::move(stored));
    loaded_generation_ = record().generation;
}

void Partition::write(const std::function<void(Store::Transaction&)>& change) {
    const Bytes serial = record().serial;
    Store::Transaction transaction(store_, Store::Access::write);
    refresh(transaction);
    require(record().serial == serial, CKR_DEVICE_REMOVED, "another process has initialised the token again");
    change(transaction);
    const std::int64_t generation = transaction.advance_generation(slot_);
    transaction.commit();
    loaded_generation_ = generation; // the caller brings the table up to date
}

ObjectPointer Partition::find(CK_OBJECT_HANDLE handle) const {
    const std::shared_lock lock(mutex_);
    const ObjectTable::Entry* found = objects_.find(handle);
    return found == nullptr ? nullptr : found->object;
}

const ObjectTable::Entry& Partition::entry(CK_OBJECT_HANDLE handle) const {
    const ObjectTable::Entry* found = objects_.find(handle);
    if (found == nullptr) throw Error(CKR_OBJECT_HANDLE_INVALID, "there is no such object");
    return *found;
}

std::vector<CK_OBJECT_HANDLE> Partition::search(const Attributes& wanted) {
    const std::lock_guard lock(mutex_);
    Store::Transaction transaction(store_, Store::Access::read);
    refresh(transaction);
    return objects_.search(wanted);
}

std::vector<CK_OBJECT_HANDLE> Partition::add(const Caller& caller, std::vector<Attributes> objects) {
    const std::lock_guard lock(mutex_);
    for (const Attributes& object : objects) {
        check_can_write(caller, object);
        require(role_ == CKU_USER || !object.flag(CKA_PRIVATE), CKR_USER_NOT_LOGGED_IN,
                "a private object needs the user's login");
    }

    std::vector<std::int64_t> ids(objects.size());
    if (std::any_of(objects.begin(), objects.end(), [](const Attributes& object) { return object.flag(CKA_TOKEN); })) {
        write([&](Store::Transaction& transaction) {
            for (std::size_t i = 0; i < objects.size(); i++) {
                if (!objects[i].flag(CKA_TOKEN)) continue;
                ids[i] = transaction.reserve_object(slot_);
                transaction.put_object(codec().encode(ids[i], objects[i]));
            }
        });
    }

    std::vector<CK_OBJECT_HANDLE> handles;
    for (std::size_t i = 0; i < objects.size(); i++)
        handles.push_back(objects_.add({std::make_shared<Object>(std::move(objects[i])), ids[i],
                                        ids[i] == 0 ? caller.session : CK_INVALID_HANDLE}));
    return handles;
}

void Partition::edit(const Caller& caller, CK_OBJECT_HANDLE handle, const Attributes& changes) {
    const std::lock_guard lock(mutex_);
    check_can_write(caller, entry(handle).object->attributes());
    require(!entry(handle).object->is_locked(), CKR_USER_NOT_LOGGED_IN, "changing a stored key needs the user's login");

    // A token object is edited within the write, on top of whatever another process last made of it.
    Attributes edited;
    const auto apply = [&] { edited = edit_attributes(entry(handle).object->attributes(), changes, Edit::set); };
    if (const std::int64_t id = entry(handle).stored_id; id != 0) {
        write([&](Store::Transaction& transaction) {
            apply();
            transaction.put_object(codec().encode(id, edited));
        });
    } else {
        apply();
    }
    objects_.replace(handle, std::move(edited));
}

void Partition::destroy(const Caller& caller, CK_OBJECT_HANDLE handle) {
    const std::lock_guard lock(mutex_);
    const auto check = [&] {
        const Object& object = *entry(handle).object;
        check_can_write(caller, object.attributes());
        require(!object.is_locked(), CKR_USER_NOT_LOGGED_IN, "destroying a stored key needs the user's login");
        require(object.attributes().flag(CKA_DESTROYABLE), CKR_ACTION_PROHIBITED,
                "the object's CKA_DESTROYABLE is false");
    };
    check();
    if (const std::int64_t id = entry(handle).stored_id; id != 0) {
        write([&](Store::Transaction& transaction) {
            check();
            transaction.remove_object(id);
        });
    }
    objects_.remove(handle);
}

} // namespace clhsm::emulator

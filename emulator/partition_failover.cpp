// What lets a client of clhsmd carry its login and its handles from one member to another.
#include "emulator/objects/rules.h"
#include "emulator/partition.h"
#include "emulator/store/ticket.h"

namespace clhsm::emulator {
namespace {

Sealer session_sealer(const Login& login) { return Sealer(subkey(login.partition_key, "session object")); }

} // namespace

Digest version_of(const Object& object) { return digest_of({without_secrets(object.attributes()).encoded()}); }

Bytes Partition::ticket() {
    const std::lock_guard lock(mutex_);
    Store::Transaction transaction(store_, Store::Access::read);
    read_record(transaction);
    return make_ticket(record(), login_);
}

bool Partition::resume(CK_USER_TYPE role, ByteView ticket) {
    const std::lock_guard lock(mutex_);
    if (store_.stamp() != seen_stamp_ || !replica_) catch_up();
    std::optional<Login> login = open_ticket(slot_, record(), role, ticket);
    if (!login) return false;
    if (login_.role) return login_.role == role && host::same_secrets(login_.partition_key, login->partition_key);
    begin_login(std::move(*login));
    return true;
}

std::uint64_t Partition::last_stored_id() {
    const std::lock_guard lock(mutex_);
    catch_up();
    return record().last_object_id;
}

std::size_t Partition::session_bytes() const {
    const std::shared_lock lock(table_mutex_);
    return objects_.session_bytes();
}

Bytes Partition::seal_session_object(const Object& object, ByteView owner) {
    const std::lock_guard lock(mutex_);
    return uses_keys(login_.role) ? session_sealer(login_).seal(owner, object.attributes().encoded()) : Bytes();
}

void Partition::adopt_session_object(const Caller& caller, CK_OBJECT_HANDLE handle, ByteView sealed, ByteView owner) {
    const std::lock_guard lock(mutex_);
    if (!uses_keys(login_.role)) return;
    std::optional<Secret> opened = session_sealer(login_).open(owner, sealed);
    std::optional<Attributes> object = opened ? Attributes::decode(std::move(*opened)) : std::nullopt;
    if (!object) return;
    const std::lock_guard table_lock(table_mutex_);
    if (objects_.is_free(handle))
        objects_.put(handle, {std::make_shared<Object>(std::move(*object)), 0, caller.session});
}

bool Partition::adopt_stored_object(CK_OBJECT_HANDLE handle, std::uint64_t stored_id, ByteView ouid) {
    const std::lock_guard lock(table_mutex_);
    const CK_OBJECT_HANDLE present = objects_.handle_of(stored_id);
    const ObjectTable::Entry found = objects_.find(present);
    if (found.object && !same_bytes(found.object->attributes().bytes(CKA_OUID), ouid)) return false;
    if (found.object && objects_.is_free(handle)) {
        objects_.remove(present);
        objects_.put(handle, found);
    }
    return true;
}

} // namespace clhsm::emulator

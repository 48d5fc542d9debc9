// What lets a client of clhsmd carry its login and its handles from one member to another.
#include "emulator/objects/rules.h"
#include "emulator/partition/partition.h"
#include "emulator/store/ticket.h"

namespace clhsm::emulator {
namespace {

Sealer session_sealer(const Login& login) { return Sealer(subkey(login.partition_key, "session copy")); }

} // namespace

Digest version_of(const Object& object) { return digest_of({without_secrets(object.attributes()).encoded()}); }

Bytes Partition::ticket() const {
    const std::shared_lock lock(table_mutex_);
    return make_ticket(record(), login_);
}

std::uint64_t Partition::credentials_version() {
    glance_at_store();
    return credentials_version_;
}

bool Partition::resume(CK_USER_TYPE role, ByteView ticket) {
    if (!this->role()) {
        const std::lock_guard lock(mutex_);
        if (!login_.role) {
            catch_up();
            std::optional<Login> login = open_ticket(slot_, record(), role, ticket);
            if (login) begin_login(std::move(*login));
            return login.has_value();
        }
    }
    glance_at_store();
    const std::shared_lock lock(table_mutex_);
    const std::optional<Login> login = open_ticket(slot_, record(), role, ticket);
    return login && login_.role == role && host::same_secrets(login_.partition_key, login->partition_key);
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

// A copy names its original, and so cannot be brought back once that has been destroyed.
Bytes Partition::seal_session_object(const ObjectTable::Entry& entry, ByteView owner) const {
    const std::shared_lock lock(table_mutex_);
    const ObjectPointer& original = objects_.find(objects_.handle_of(entry.original)).object;
    if (!uses_keys(login_.role) || (entry.original != 0 && !original)) return {};
    FieldWriter head;
    head.number(entry.original).bytes(original ? original->attributes().bytes(CKA_OUID) : ByteView());
    return session_sealer(login_).seal(owner, join<Secret>({head.result(), entry.object->attributes().encoded()}));
}

void Partition::adopt_session_object(const Caller& caller, CK_OBJECT_HANDLE handle, ByteView sealed, ByteView owner) {
    const std::lock_guard lock(mutex_);
    if (!uses_keys(login_.role)) return;
    const std::optional<Secret> opened = session_sealer(login_).open(owner, sealed);
    if (!opened) return;
    FieldReader fields(*opened);
    const std::uint64_t original_id = fields.number();
    const ByteView ouid = fields.view();
    std::optional<Attributes> object = Attributes::decode(to_secret(fields.rest()));
    const std::lock_guard table_lock(table_mutex_);
    const ObjectPointer& original = objects_.find(objects_.handle_of(original_id)).object;
    if (original_id != 0 && !(original && same_bytes(original->attributes().bytes(CKA_OUID), ouid))) return;
    if (object && objects_.is_free(handle))
        objects_.put(handle, {std::make_shared<Object>(std::move(*object)), 0, caller.session, original_id});
}

bool Partition::adopt_stored_object(CK_OBJECT_HANDLE handle, std::uint64_t stored_id, ByteView ouid) {
    const std::lock_guard lock(table_mutex_);
    const CK_OBJECT_HANDLE present = objects_.handle_of(stored_id);
    const ObjectTable::Entry found = objects_.find(present);
    if (found.object && !same_bytes(found.object->attributes().bytes(CKA_OUID), ouid)) return false;
    if (found.object && objects_.is_free(handle)) objects_.move(present, handle);
    return true;
}

} // namespace clhsm::emulator

#include "emulator/store/ticket.h"

namespace clhsm::emulator {
namespace {

Sealer ticket_sealer(const Credential& credential) { return Sealer(ticket_key_of(credential)); }

Bytes ticket_context(const PartitionRecord& record, CK_USER_TYPE role) {
    return join({record.serial, bytes_of_value(role)});
}

} // namespace

Bytes make_ticket(const PartitionRecord& record, const Login& login) {
    if (!login.role || login.partition_key.empty() || !record.roles.contains(*login.role)) return {};
    return ticket_sealer(record.roles.at(*login.role).credential)
        .seal(ticket_context(record, *login.role), login.partition_key);
}

std::optional<Login> open_ticket(CK_SLOT_ID slot, const PartitionRecord& record, CK_USER_TYPE role, ByteView ticket) {
    if (role == CKU_AUDIT || !record.roles.contains(role)) return std::nullopt;
    const std::optional<Secret> key =
        ticket_sealer(record.roles.at(role).credential).open(ticket_context(record, role), ticket);
    if (!key) return std::nullopt;
    return Login::holding(slot, record.serial, role, *key);
}

} // namespace clhsm::emulator

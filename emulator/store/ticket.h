// A ticket stands for a PIN that has been checked: the partition's key, sealed under the role's credential. It opens
// wherever that credential is stored, with no scrypt, and nowhere once the PIN has changed.
#pragma once

#include "emulator/store/login.h"

namespace clhsm::emulator {

// Empty for a login that lacks the partition's key, since nothing could show that another key is the right one.
Bytes make_ticket(const PartitionRecord& record, const Login& login);

// Whoever can read the store can make a ticket for a wrong key, so the key must still be tried on the partition.
std::optional<Login> open_ticket(CK_SLOT_ID slot, const PartitionRecord& record, CK_USER_TYPE role, ByteView ticket);

} // namespace clhsm::emulator

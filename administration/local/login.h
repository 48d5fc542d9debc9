#pragma once

#include "administration/administration.h"

namespace clhsm::admin {

// The store must outlive it.
std::unique_ptr<Login> local_login(emulator::Store& store, emulator::Login login);

// With no role in `reader`, details stay sealed and the signature is not checked.
AuditLog read_audit_log(emulator::Store& store, const emulator::Login& reader);

} // namespace clhsm::admin

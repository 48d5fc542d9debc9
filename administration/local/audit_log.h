#pragma once

#include "administration/administration.h"

namespace clhsm::admin {

// The store must outlive it.
std::unique_ptr<AuditLog> local_audit_log(emulator::Store& store, emulator::Login reader);

} // namespace clhsm::admin

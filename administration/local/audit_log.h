#pragma once

#include "administration/administration.h"

namespace clhsm::admin {

// The store must outlive it.
std::unique_ptr<AuditLog> local_audit_log(emulator::Store& store, emulator::Login reader);

// With no role, in those partitions, or in all if none is named.
void log_event(emulator::Store& store, const std::set<CK_SLOT_ID>& slots, std::string_view event,
               const std::string& detail);
// The same for what must not wait for the store. If it throws, it says that the rest has been done.
void log_what_is_done(emulator::Store& store, const std::set<CK_SLOT_ID>& slots, std::string_view event,
                      const std::string& detail);

} // namespace clhsm::admin

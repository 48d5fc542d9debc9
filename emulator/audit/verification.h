#pragma once

#include "emulator/store/login.h"

namespace clhsm::emulator {

struct LogVerdict {
    std::string fault; // empty if the log is whole
    std::vector<AuditChain> chains;
};
CLHSM_FIELDS(LogVerdict, fault, chains)

// Checks every chain of a partition, and their signatures if the reader has the audit key. It leaves the store to
// others between pieces.
LogVerdict verify_log(Store& store, const Login& reader);

// Moves `position` past the entry. Returns what is wrong with it, if anything.
std::string follow_entry(AuditPosition& position, const AuditEntry& entry);

} // namespace clhsm::emulator

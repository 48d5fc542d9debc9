// Formats 1 and 2 have no list of a partition's states. Their audit logs stood for it.
#pragma once

#include "emulator/store/records.h"

namespace clhsm::emulator {

// Works that list out, in the same way on every member.
class StatesInLog {
public:
    void take(const AuditEntry& entry);
    std::vector<StateId> finish() &&;

private:
    std::vector<StateId> states_;
    std::optional<StateId> latest_;
};

} // namespace clhsm::emulator

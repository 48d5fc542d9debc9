#pragma once

#include "emulator/store/login.h"

namespace clhsm::emulator {

// The right PINs of the last minute, so that a crowd of processes that start together costs a server one scrypt and
// logs in within its timeout. A wrong PIN always costs one. Any number of threads may call it at once.
class RecentPins {
public:
    RecentPins();

    // As try_pin.
    std::optional<Login> try_pin(CK_SLOT_ID slot, const PartitionRecord& record, CK_USER_TYPE role, ByteView pin);
    void drop_old();

private:
    Secret key_;
    std::mutex mutex_;
    std::map<Secret, std::pair<Login, host::Clock::time_point>> logins_; // by a MAC of the PIN and what it opens
};

} // namespace clhsm::emulator

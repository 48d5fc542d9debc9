#pragma once

#include "emulator/calls/call.h"
#include "emulator/objects/dates.h"
#include "host/packets/keys.h"

#include <map>

namespace clhsm::emulator {

// A partition's keys that packets have used, by their handles. A key is in the ring of an algorithm and a use only if
// it was found fit for those, so a packet needs no other check. Any number of threads may call it at once.
class KeyRings {
public:
    std::shared_ptr<host::KeyRing> ring(host::Algorithm algorithm, Use use, const host::KeyRing::Source& source) {
        {
            const std::shared_lock lock(mutex_);
            if (const auto found = rings_.find({algorithm, use}); found != rings_.end()) return found->second;
        }
        const auto made = std::make_shared<host::KeyRing>(algorithm, source);
        const std::lock_guard lock(mutex_);
        return rings_.try_emplace({algorithm, use}, made).first->second;
    }

    // After the object has changed or gone.
    void forget(CK_OBJECT_HANDLE handle) {
        const std::shared_lock lock(mutex_);
        for (const auto& entry : rings_) entry.second->forget(handle);
    }

    // After the rules have changed.
    void forget_all() {
        const std::shared_lock lock(mutex_);
        for (const auto& entry : rings_) entry.second->forget_all();
    }

    // Call it before such a key goes into a ring.
    void note_last_day(Day day) {
        for (Day known = earliest_end_; day < known && !earliest_end_.compare_exchange_weak(known, day);) {
        }
    }

    // Once a key's last day is over, all keys are checked afresh.
    void forget_if_ended(Day day) {
        if (day <= earliest_end_.load()) return;
        earliest_end_ = Day::max();
        forget_all();
    }

private:
    std::atomic<Day> earliest_end_{Day::max()};
    ReadMostlyMutex mutex_;
    std::map<std::pair<host::Algorithm, Use>, std::shared_ptr<host::KeyRing>> rings_;
};

} // namespace clhsm::emulator

// Counting a partition's operations, and holding its SUCIs to a pace.
#pragma once

#include "emulator/partition/allowances.h"
#include "host/crypto/curves.h"
#include "support/striped.h"

#include <chrono>

namespace clhsm::emulator {

// Any number of threads may call it at once.
class Meter {
public:
    using Clock = std::chrono::steady_clock;

    // `use` is one CKF_ flag.
    void count(CK_FLAGS use, std::uint64_t items);
    void count(const KeyUses& uses);
    // These give what has been counted since the last call.
    Counts take();
    std::vector<KeyUses> take_key_uses();
    // These leave them there.
    std::vector<KeyUses> key_uses();
    bool has_key_uses();
    // True for one caller, once a minute.
    bool is_due();

    Allowances& allowances() { return allowances_; }

    void set_pace(Pace pace) { pace_ = pace; }
    // Gives these SUCIs their turn on the appliance that the pace stands for, and returns when it would be done.
    Clock::time_point book(host::Curve curve, std::size_t items, Clock::time_point now);
    // The same from now on. With no pace, the time is long past.
    Clock::time_point book(host::Curve curve, std::size_t items);
    // How long until all that has been booked would be done.
    Clock::duration backlog() const {
        return pace_ == Pace::off ? Clock::duration() : busy_until_.load() - Clock::now();
    }

private:
    struct Pending {
        std::mutex mutex;
        std::vector<KeyUses> uses; // in the order of their subjects
    };

    Striped<Pending> pending_;
    Allowances allowances_;
    Striped<std::array<std::atomic<std::uint64_t>, 32>> counts_;
    std::atomic<std::int64_t> due_{0};
    std::atomic<Pace> pace_{Pace::off};
    std::atomic<Clock::time_point> busy_until_{};
};

} // namespace clhsm::emulator

#pragma once

#include "host/threads/clock.h"

#include <atomic>
#include <mutex>

namespace clhsm::host {

// What a processor has been given to do, and how long it must rest to stay within its share of the time.
// Any number of threads may call it at once.
class Occupancy {
public:
    // One batch's stay on the processor.
    class Turn {
    public:
        Turn(Occupancy& owner, Seconds work, Clock::time_point now);
        Turn(const Turn&) = delete;
        Turn& operator=(const Turn&) = delete;
        ~Turn();

        Clock::time_point start() const { return start_; }
        // Charges the time since the start, and returns it less what was ahead in the queue.
        Seconds end(Clock::time_point when);
        bool was_alone() const { return was_alone_; }

    private:
        Occupancy& owner_;
        Seconds work_;
        Seconds ahead_{};
        Clock::time_point start_;
        std::uint64_t number_ = 0;
        bool was_alone_ = false;
    };

    explicit Occupancy(double share = 1) : share_(share) {}

    // Until a new batch would have the processor to itself.
    Seconds delay(Clock::time_point now);
    std::size_t batches() const { return present_; }

private:
    double share_;
    std::mutex mutex_;
    Seconds backlog_{};
    std::atomic<std::size_t> present_{0};
    std::uint64_t turns_ = 0;
    Clock::time_point charged_until_;
    Clock::time_point rested_at_;
};

} // namespace clhsm::host

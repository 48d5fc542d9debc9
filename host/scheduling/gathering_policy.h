#pragma once

#include "host/threads/clock.h"

#include <atomic>
#include <mutex>

namespace clhsm::host {

// Decides whether a crowd of threads that make single calls is served faster in batches. That hangs on what it costs
// this machine to put a thread to sleep and wake it, so the policy tries both ways and counts the calls.
// Any number of threads may call it at once.
class GatheringPolicy {
public:
    // For each call that finds a crowd.
    bool should_gather(Clock::time_point now);

private:
    void end_period(Clock::time_point now);

    std::atomic<bool> gathers_{false};
    std::atomic<std::uint64_t> calls_{0};
    std::atomic<Clock::time_point> period_start_{};

    std::mutex mutex_;
    bool is_trial_ = false;
    unsigned periods_until_trial_ = 0;
    double usual_rate_ = 0;
};

} // namespace clhsm::host

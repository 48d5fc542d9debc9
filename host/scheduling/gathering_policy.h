#pragma once

#include "host/threads/clock.h"

#include <atomic>
#include <mutex>

namespace clhsm::host {

enum class Gathering {
    on_cores, // the threads of each core run their calls together
    none,
    in_queue, // the callers sleep, and their calls can go to a GPU
};

// Decides how a crowd of threads that make single calls is served fastest. That hangs on what it costs this machine to
// switch between threads and to wake them, so the policy tries each way and counts the calls.
// Any number of threads may call it at once.
class GatheringPolicy {
public:
    // For each call that finds a crowd. `calls` counts all so far, with or without a crowd, and may wrap around.
    Gathering way_for(Clock::time_point now, std::uint32_t calls);

private:
    static constexpr unsigned periods_before_early_trial = 3;

    void end_period(Clock::time_point now, std::uint32_t calls);

    std::atomic<Gathering> way_{Gathering::on_cores};
    std::atomic<Clock::time_point> period_start_{};

    std::mutex mutex_;
    Gathering usual_way_ = Gathering::on_cores;
    std::uint32_t calls_at_start_ = 0;
    unsigned trials_ = 0;
    unsigned periods_until_trial_ = periods_before_early_trial;
    double usual_rate_ = 0;
};

} // namespace clhsm::host

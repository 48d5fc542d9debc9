#pragma once

#include <chrono>
#include <ctime>

namespace clhsm::server {

// Unlike the steady clock, it goes on while the machine is suspended.
struct LeaseClock {
    using duration = std::chrono::milliseconds;
    using time_point = std::chrono::time_point<LeaseClock, duration>;

    // Any time that a lease can have begun comes after the default one.
    static time_point now() {
        timespec time{};
        clock_gettime(CLOCK_BOOTTIME, &time);
        return time_point(std::chrono::years(2) + duration(time.tv_sec * 1000 + time.tv_nsec / 1000000));
    }
};

} // namespace clhsm::server

#pragma once

#include <chrono>

namespace clhsm::host {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

inline Clock::time_point later(Clock::time_point start, Seconds wait) {
    return start + std::chrono::duration_cast<Clock::duration>(wait);
}

} // namespace clhsm::host

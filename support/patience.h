#pragma once

#include <chrono>
#include <thread>

namespace clhsm {

// Tries until `attempt` returns true, or the time is up. It is for locks that are mostly held for a moment.
template <class Attempt>
bool keep_trying(std::chrono::microseconds patience, std::chrono::microseconds pause, const Attempt& attempt) {
    const auto end = std::chrono::steady_clock::now() + patience;
    while (!attempt()) {
        if (std::chrono::steady_clock::now() >= end) return false;
        std::this_thread::sleep_for(pause);
    }
    return true;
}

} // namespace clhsm

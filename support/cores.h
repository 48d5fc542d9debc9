#pragma once

#include <sched.h>

#include <algorithm>
#include <thread>

namespace clhsm {

// The processors that this process may run on.
inline std::size_t usable_cores() {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return static_cast<std::size_t>(CPU_COUNT(&allowed));
    return std::max(1U, std::thread::hardware_concurrency());
}

} // namespace clhsm

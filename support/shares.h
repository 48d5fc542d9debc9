// Running a range of items on several threads, in equal shares.
#pragma once

#include "support/cores.h"

#include <functional>
#include <future>
#include <vector>

namespace clhsm {

// Runs work(share, begin, end) over all of `count`. The first share is the caller's, and so is any that gets no thread.
inline void on_threads(std::size_t threads, std::size_t count,
                       const std::function<void(std::size_t, std::size_t, std::size_t)>& work) {
    if (threads == 0) return;
    std::vector<std::future<void>> others;
    others.reserve(threads - 1);
    for (std::size_t share = 1; share < threads; share++)
        others.push_back(std::async(std::launch::async | std::launch::deferred, std::cref(work), share,
                                    count * share / threads, count * (share + 1) / threads));
    work(0, 0, count / threads);
    for (std::future<void>& other : others) other.get();
}

// Runs work(begin, end) over all of `count`, on every core that the process may use.
inline void on_all_cores(std::size_t count, const std::function<void(std::size_t, std::size_t)>& work) {
    on_threads(std::min(count, usable_cores()), count,
               [&](std::size_t /*share*/, std::size_t begin, std::size_t end) { work(begin, end); });
}

} // namespace clhsm

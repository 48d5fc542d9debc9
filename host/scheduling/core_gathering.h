#pragma once

#include "host/core/operation.h"
#include "host/threads/waiter.h"

#include <functional>
#include <mutex>

namespace clhsm::host {

// Gathers the blocking calls of threads that share a core. A caller leaves its item and yields, so that the core's
// other threads can leave theirs. The first to come back runs them all. No thread has to sleep, and no other core is
// woken, which would take longer than the items do. Any number of threads may call it at once.
class CoreGathering {
public:
    // A few groups of lanes. More would add to the wait, and save little.
    static constexpr std::size_t most_calls = 32;

    // `run_here` computes a batch on the thread that calls it.
    explicit CoreGathering(std::function<void(const Batch&)> run_here);

    // Settles every item, or throws.
    void run(const Batch& batch);

private:
    struct Call {
        const Batch& batch;
        Waiter waiter{};
    };

    struct alignas(64) Core {
        std::mutex mutex;
        std::vector<Call*> waiting;
    };

    void lead(const Batch& own, std::span<Call* const> others);

    std::function<void(const Batch&)> run_here_;
    std::vector<Core> cores_;
};

} // namespace clhsm::host

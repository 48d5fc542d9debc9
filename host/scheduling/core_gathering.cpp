#include "host/scheduling/core_gathering.h"

#include "host/scheduling/gathered_batch.h"

#include <sched.h>
#include <sys/sysinfo.h>

namespace clhsm::host {

CoreGathering::CoreGathering(std::function<void(const Batch&)> run_here)
    : run_here_(std::move(run_here)), cores_(static_cast<std::size_t>(std::max(get_nprocs_conf(), 1))) {}

void CoreGathering::run(const Batch& batch) {
    // The thread may move to another core meanwhile, which costs only speed.
    Core& core = cores_[static_cast<std::size_t>(sched_getcpu()) % cores_.size()];
    const auto goes_along = [&](const Call* other) { return can_gather(*batch.operation, *other->batch.operation); };
    Call own{batch};
    std::unique_lock lock(core.mutex);
    if (core.waiting.size() + 1 < most_calls) {
        core.waiting.push_back(&own);
        lock.unlock();
        sched_yield();
        lock.lock();
        if (std::erase(core.waiting, &own) == 0) {
            lock.unlock();
            return own.waiter.wait();
        }
    }
    std::array<Call*, most_calls> others{};
    const auto taken = std::partition(core.waiting.begin(), core.waiting.end(), std::not_fn(goes_along));
    const auto count = static_cast<std::size_t>(core.waiting.end() - taken);
    std::copy(taken, core.waiting.end(), others.begin());
    core.waiting.erase(taken, core.waiting.end());
    lock.unlock();
    lead(batch, std::span(others).first(count));
}

void CoreGathering::lead(const Batch& own, std::span<Call* const> others) {
    std::array<const Batch*, most_calls> batches{&own};
    std::ranges::transform(others, batches.begin() + 1, [](const Call* other) { return &other->batch; });
    std::exception_ptr failure;
    try {
        run_as_one({batches.data(), others.size() + 1}, run_here_);
    } catch (...) {
        failure = std::current_exception();
    }
    for (Call* other : others) other->waiter.wake(failure);
    if (failure) std::rethrow_exception(failure);
}

} // namespace clhsm::host

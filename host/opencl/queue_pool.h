// Several queues of one kind, ChunkQueue or PacketQueue, in one worker's hands.
#pragma once

#include "host/opencl/chunk_queue.h"

#include <deque>

namespace clhsm::host::cl {

// A device's queues. Each is set up when one more is first needed.
template <class Kind>
class QueuePool {
public:
    using Make = std::function<std::unique_ptr<Kind>()>;

    explicit QueuePool(Make make) : make_(std::move(make)) {}

    std::unique_ptr<Kind> take() {
        std::unique_lock lock(mutex_);
        if (idle_.empty()) {
            lock.unlock();
            return make_();
        }
        std::unique_ptr<Kind> queue = std::move(idle_.back());
        idle_.pop_back();
        return queue;
    }

    void give_back(std::unique_ptr<Kind> queue) {
        const std::lock_guard lock(mutex_);
        idle_.push_back(std::move(queue));
    }

private:
    Make make_;
    std::mutex mutex_;
    std::vector<std::unique_ptr<Kind>> idle_;
};

// Keeps up to `size` queues busy in turn until the job has nothing left, and then wipes whatever was secret.
template <class Kind>
void run_queues(Job& job, QueuePool<Kind>& queues, std::size_t size, const Route& route) {
    std::vector<std::unique_ptr<Kind>> taken;
    const auto has_more = [&] { return job.access().supply.has_more(); };
    const auto end_all = [&] {
        cl_int result = CL_SUCCESS;
        for (const auto& queue : taken) queue->wipe();
        for (const auto& queue : taken) result = std::min(result, queue->end());
        return result;
    };
    try {
        std::deque<Kind*> busy;
        while (taken.size() < size && has_more()) {
            Kind& queue = *taken.emplace_back(queues.take());
            if (!queue.submit(job, route)) break;
            busy.push_back(&queue);
        }
        for (; !busy.empty(); busy.pop_front()) {
            busy.front()->collect(job);
            if (busy.front()->submit(job, route)) busy.push_back(busy.front());
        }
    } catch (...) {
        end_all();
        throw;
    }
    check(end_all(), "wipe device memory");
    for (; !taken.empty(); taken.pop_back()) queues.give_back(std::move(taken.back()));
}

} // namespace clhsm::host::cl

#pragma once

#include "host/core/async_batch.h"
#include "host/scheduling/scheduler.h"
#include "host/threads/background.h"

#include <list>

namespace clhsm::host {

// Runs batches on the pool's threads. Small ones that pile up behind a run of their kind go as one; nothing ever
// waits for company. Any number of threads may call it at once.
class BatchQueue {
public:
    static constexpr std::size_t max_requests = 65536;

    BatchQueue(Scheduler& scheduler, ThreadPool& pool, const EngineLimits& limits)
        : scheduler_(scheduler), pool_(pool), limits_(limits) {}
    BatchQueue(const BatchQueue&) = delete;
    BatchQueue& operator=(const BatchQueue&) = delete;
    // Waits until all requests are done.
    ~BatchQueue();

    // Throws Overloaded.
    void submit(AsyncBatch request);
    // Whether a small request might have to wait for a long one.
    bool has_large_work() const { return large_ != 0; }
    std::size_t items() {
        const auto lock = locked();
        return items_;
    }

private:
    struct Entry {
        AsyncBatch request;
        std::uint64_t number = 0;
        std::shared_ptr<BackgroundWork> pending;
    };

    // The requests that can go together if their parameters agree. A request that can go with none has a line of its
    // own.
    using Kind = std::tuple<const Pipeline*, const void*, std::uint64_t>;
    struct Line {
        std::list<Entry> waiting; // which moves entries without allocating
        std::size_t items = 0;
        std::size_t running = 0;
        std::size_t reporting = 0; // runs that are over, but for their calls of `done`
        bool is_posted = false;

        bool is_active() const { return running + reporting != 0; }
    };

    std::unique_lock<std::mutex> locked();
    void refuse_if_full(std::size_t items, Clock::time_point now) const;
    bool needs_helper(const Line& line) const;
    void call_helper(const Kind& kind, Line& line);
    void release(std::unique_lock<std::mutex>& lock, const Kind& kind, Line& line);
    void serve(const Kind& kind);
    bool serve_once(const Kind& kind, std::size_t most);
    std::exception_ptr run_together(const std::list<Entry>& entries);

    Scheduler& scheduler_;
    ThreadPool& pool_;
    EngineLimits limits_;

    std::mutex mutex_;
    std::condition_variable emptied_;
    std::map<Kind, Line> lines_;
    std::map<std::uint64_t, Clock::time_point> waiting_since_;
    std::uint64_t last_number_ = 0;
    std::size_t requests_ = 0;
    std::size_t items_ = 0;
    std::atomic<std::size_t> large_{0};
};

} // namespace clhsm::host

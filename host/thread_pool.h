#pragma once

#include "support/cores.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace clhsm::host {

// Hands out consecutive ranges of a batch to the threads that share it.
class Ranges {
public:
    Ranges(std::size_t count, std::size_t grain) : count_(count), grain_(grain) {}

    std::size_t size() const { return (count_ + grain_ - 1) / grain_; }
    bool has_more() const { return next_.load(std::memory_order_relaxed) < count_; }

    bool claim(std::size_t& begin, std::size_t& end) {
        begin = next_.fetch_add(grain_, std::memory_order_relaxed);
        end = std::min(begin + grain_, count_);
        return begin < count_;
    }

private:
    std::size_t count_;
    std::size_t grain_;
    std::atomic<std::size_t> next_{0};
};

// Helper threads, started only when a batch first needs them.
class ThreadPool {
public:
    ThreadPool() = default;
    ThreadPool(const ThreadPool&) = delete;
    ThreadPool& operator=(const ThreadPool&) = delete;
    ~ThreadPool();

    // Runs `work` on the calling thread and on up to `threads - 1` helpers that are free in time, so any one call
    // must be able to do all of it. Returns when all have, and rethrows an exception of any.
    void run(std::size_t threads, const std::function<void()>& work);

private:
    struct Job;

    void start_helpers(std::size_t count);
    void help();

    std::mutex mutex_;
    std::condition_variable offered_;
    std::condition_variable finished_;
    std::deque<Job*> offers_;
    std::vector<std::thread> helpers_;
    bool stopping_ = false;
};

} // namespace clhsm::host

#pragma once

#include "support/cores.h"

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <vector>

namespace clhsm::host {

// Returns what `work` has thrown, if anything.
std::exception_ptr attempt(const std::function<void()>& work);

// Helper threads, started only when there is work for them.
class ThreadPool {
public:
    explicit ThreadPool(std::size_t size = usable_cores()) : size_(size) {}
    ThreadPool(const ThreadPool&) = delete;
    ThreadPool& operator=(const ThreadPool&) = delete;
    // Runs what has been posted, and then stops.
    ~ThreadPool();

    std::size_t size() const { return size_; }

    // Runs `work` on the calling thread and on up to `threads - 1` helpers that are free in time, so any one call
    // must be able to do all of it. Returns when all have, and rethrows an exception of any.
    void run(std::size_t threads, const std::function<void()>& work);

    // Has a helper run `task`, which must not throw. Tasks start in order. Throws if there can be no helper.
    void post(std::function<void()> task);
    // The two halves of that. Waking takes a system call, which a caller that holds a busy lock should make later.
    void enqueue(std::function<void()> task);
    void wake_one() { offered_.notify_one(); }

private:
    struct Shared;

    void start_helpers();
    void help();

    std::size_t size_;
    std::mutex mutex_;
    std::condition_variable offered_;
    std::condition_variable finished_;
    std::deque<Shared*> offers_;
    std::deque<std::function<void()>> tasks_;
    std::vector<std::thread> helpers_;
    std::size_t busy_ = 0;
    bool stopping_ = false;
};

} // namespace clhsm::host

#pragma once

#include "support/signals.h"

#include <condition_variable>
#include <deque>
#include <functional>
#include <thread>

namespace clhsm::remote {

// Threads that wait for a server on behalf of callers that must not. They are started as they are needed.
class Workers {
public:
    Workers() = default;
    Workers(const Workers&) = delete;
    Workers& operator=(const Workers&) = delete;

    // Waits for all that has been posted.
    ~Workers() {
        {
            const std::lock_guard lock(mutex_);
            is_ending_ = true;
        }
        posted_.notify_all();
        for (std::thread& thread : threads_) thread.join();
    }

    // `work` must not throw. If this does, it is not run.
    void post(std::function<void()> work) {
        const std::lock_guard lock(mutex_);
        if (idle_ <= queue_.size() && threads_.size() < most_threads) {
            const BlockedSignals blocked;
            threads_.emplace_back([this] { serve(); });
        }
        queue_.push_back(std::move(work));
        posted_.notify_one();
    }

private:
    static constexpr std::size_t most_threads = 32;

    void serve() {
        std::unique_lock lock(mutex_);
        for (;;) {
            idle_++;
            posted_.wait(lock, [&] { return is_ending_ || !queue_.empty(); });
            idle_--;
            if (queue_.empty()) return;
            std::function<void()> work = std::move(queue_.front());
            queue_.pop_front();
            lock.unlock();
            std::exchange(work, nullptr)();
            lock.lock();
        }
    }

    std::mutex mutex_;
    std::condition_variable posted_;
    std::deque<std::function<void()>> queue_;
    std::vector<std::thread> threads_;
    std::size_t idle_ = 0;
    bool is_ending_ = false;
};

} // namespace clhsm::remote

#pragma once

#include <condition_variable>
#include <functional>
#include <thread>

namespace clhsm {

// A thread that takes one step after another, until this is destroyed.
class Periodic {
public:
    using Pause = std::chrono::milliseconds;
    static constexpr Pause until_woken = std::chrono::hours(24 * 365);

    // `step` returns the pause before the next, and must not throw.
    explicit Periodic(std::function<Pause()> step) : thread_([this, step = std::move(step)] { run(step); }) {}
    Periodic(const Periodic&) = delete;
    Periodic& operator=(const Periodic&) = delete;
    ~Periodic() { stop(); }

    // Waits for the step that is under way. It can still be woken afterwards, to no effect.
    void stop() {
        std::unique_lock lock(mutex_);
        is_stopping_ = true;
        changed_.notify_all();
        lock.unlock();
        if (thread_.joinable()) thread_.join();
    }

    // Has another step begin as soon as it can. Returns a number to wait for.
    std::uint64_t wake() {
        const std::lock_guard lock(mutex_);
        changed_.notify_all();
        return ++asked_;
    }

    void wait_for(std::uint64_t number, std::chrono::steady_clock::time_point end) {
        std::unique_lock lock(mutex_);
        changed_.wait_until(lock, end, [&] { return is_stopping_ || answered_ >= number; });
    }

private:
    void run(const std::function<Pause()>& step) {
        for (std::unique_lock lock(mutex_); !is_stopping_;) {
            const std::uint64_t asked = asked_;
            lock.unlock();
            const Pause pause = step();
            lock.lock();
            answered_ = asked;
            changed_.notify_all();
            changed_.wait_for(lock, pause, [&] { return is_stopping_ || asked_ != asked; });
        }
    }

    std::mutex mutex_;
    std::condition_variable changed_;
    bool is_stopping_ = false;
    std::uint64_t asked_ = 0;
    std::uint64_t answered_ = 0;
    std::thread thread_;
};

} // namespace clhsm

// State that many threads use at once, kept in several copies so that they do not fight over one cache line.
#pragma once

#include <sched.h>

#include <array>
#include <atomic>
#include <memory>
#include <mutex>
#include <shared_mutex>

namespace clhsm {

constexpr std::size_t stripe_count = 16;

// A thread takes its core's stripe, so that those that run at once have different ones, however many threads there are.
class ThreadStripe {
public:
    static ThreadStripe& mine() {
        thread_local ThreadStripe own;
        return own;
    }

    // Threads seldom move, and asking for the core can take a system call.
    std::size_t number() {
        if (holds_ == 0 && uses_++ % 64 == 0) number_ = static_cast<std::size_t>(sched_getcpu()) % stripe_count;
        return number_;
    }

    // It keeps its number from the first of these to the last release.
    std::size_t hold() {
        const std::size_t held = number();
        holds_++;
        return held;
    }
    std::size_t release() {
        holds_--;
        return number_;
    }

private:
    std::size_t number_ = 0;
    unsigned uses_ = 0;
    unsigned holds_ = 0;
};

inline std::size_t this_threads_stripe() { return ThreadStripe::mine().number(); }

template <class T>
class Striped {
public:
    struct alignas(64) Stripe : T {};

    T& mine() { return stripes_[this_threads_stripe()]; }
    T& of(std::size_t number) { return stripes_[number % stripe_count]; }
    auto begin() { return stripes_.begin(); }
    auto end() { return stripes_.end(); }

private:
    std::array<Stripe, stripe_count> stripes_{};
};

// A shared pointer that all threads copy. Each stripe's copy has a count of its own.
template <class T>
class StripedPointer {
public:
    void publish(const std::shared_ptr<T>& shared) {
        for (Copy& copy : copies_) {
            std::shared_ptr<T> own;
            if (shared) own = {std::make_shared<std::shared_ptr<T>>(shared), shared.get()};
            const std::lock_guard lock(copy.mutex);
            copy.pointer.swap(own);
        }
    }

    std::shared_ptr<T> get() {
        Copy& copy = copies_.mine();
        const std::lock_guard lock(copy.mutex);
        return copy.pointer;
    }

private:
    struct Copy {
        std::mutex mutex;
        std::shared_ptr<T> pointer;
    };

    Striped<Copy> copies_;
};

// A shared mutex whose readers touch only their own stripe. A writer takes them all.
class ReadMostlyMutex {
public:
    void lock() {
        for (std::shared_mutex& stripe : stripes_) stripe.lock();
    }
    void unlock() {
        for (std::shared_mutex& stripe : stripes_) stripe.unlock();
    }
    void lock_shared() { stripes_.of(ThreadStripe::mine().hold()).lock_shared(); }
    void unlock_shared() { stripes_.of(ThreadStripe::mine().release()).unlock_shared(); }

private:
    Striped<std::shared_mutex> stripes_;
};

} // namespace clhsm

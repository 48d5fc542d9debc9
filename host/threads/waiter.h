#pragma once

#include "host/threads/clock.h"

#include <semaphore.h>

#include <exception>

namespace clhsm::host {

// Lets one thread wait for work that another does for it. A std::future would take twice the system calls.
class Waiter {
public:
    Waiter() { sem_init(&woken_, 0, 0); }
    Waiter(const Waiter&) = delete;
    Waiter& operator=(const Waiter&) = delete;
    ~Waiter() { sem_destroy(&woken_); }

    void wake(const std::exception_ptr& failure) {
        failure_ = failure;
        sem_post(&woken_);
    }

    // Throws the work's failure.
    void wait() {
        while (sem_wait(&woken_) != 0) continue; // a signal
        if (failure_) std::rethrow_exception(failure_);
    }

    // False, with nothing taken, if the deadline comes first.
    bool wait_until(Clock::time_point deadline) {
        // By the system's clock, since ThreadSanitizer does not know the other kind of wait.
        for (Clock::duration left; (left = deadline - Clock::now()) > Clock::duration();) {
            const std::chrono::nanoseconds end = (std::chrono::system_clock::now() + left).time_since_epoch();
            const timespec time{end.count() / std::nano::den, end.count() % std::nano::den};
            if (sem_timedwait(&woken_, &time) != 0) continue;
            if (failure_) std::rethrow_exception(failure_);
            return true;
        }
        return false;
    }

private:
    sem_t woken_{};
    std::exception_ptr failure_;
};

} // namespace clhsm::host

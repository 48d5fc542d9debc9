#pragma once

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

private:
    sem_t woken_{};
    std::exception_ptr failure_;
};

} // namespace clhsm::host

#include "host/opencl/job.h"

#include "host/error.h"
#include "host/opencl/runtime.h"
#include "host/threads/background.h"
#include "support/text.h"

#include <thread>

namespace clhsm::host::cl {

void DeviceHealth::stop(const std::string& reason, bool has_hung) {
    const std::lock_guard lock(mutex_);
    if (is_stopped_) return;
    reason_ = reason;
    has_hung_ = has_hung;
    is_stopped_ = true;
}

void DeviceHealth::require_running() const {
    if (!is_usable() || (is_optional_ && is_ending()))
        throw DeviceError("OpenCL cannot be used in a forked child, or while the process exits");
    if (!is_stopped_) return;
    const std::lock_guard lock(mutex_);
    throw DeviceError(reason_);
}

Job::Job(const Batch& batch, Supply& supply, std::shared_ptr<DeviceHealth> health, Timing timing)
    : batch_(batch), supply_(supply), health_(std::move(health)), timing_(timing), hold_(batch.operation->hold()) {}

bool Job::enter() {
    const std::lock_guard lock(mutex_);
    if (ended_at_ || is_over_) return false;
    workers_++;
    return true;
}

Job::Access Job::access() {
    health_->require_running();
    std::shared_lock lock(in_use_);
    if (is_over_) throw DeviceError("the batch has been taken back");
    steps_++;
    health_->steps++;
    return {std::move(lock), batch_, supply_};
}

// A worker leaves only when nothing is left for it, so the last one out ends the job.
void Job::leave(std::exception_ptr failure) {
    std::unique_lock lock(mutex_);
    if (failure && !failure_) {
        failure_ = std::move(failure);
        is_over_ = true;
    }
    if (--workers_ != 0) return;
    ended_at_ = Clock::now();
    lock.unlock();
    has_ended_ = true;
    ended_.notify_one();
}

// Silence is counted in waits and not by the clock, so that a process that was suspended blames no device.
Clock::time_point Job::wait() {
    for (const Clock::time_point end = later(Clock::now(), Seconds(0.001));
         timing_.is_brief && !has_ended_ && Clock::now() < end;)
        std::this_thread::yield();
    const Seconds tick = std::min(timing_.patience / 8, Seconds(0.05));
    Seconds silence(0);
    std::size_t heard = 0;
    std::unique_lock lock(mutex_);
    while (!ended_.wait_for(lock, tick, [&] { return ended_at_.has_value(); })) {
        if (failure_ && health_->is_stopped()) break;
        health_->require_running();
        const std::size_t steps = workers_ != 0 ? steps_ : health_->steps;
        const bool is_excused = Clock::now() < timing_.not_before || (health_->builds != 0 && !timing_.may_build);
        silence = std::exchange(heard, steps) != steps || is_excused ? Seconds(0) : silence + tick;
        if (silence >= timing_.patience)
            health_->stop("it has not answered for " + with_commas(silence.count() * 1000) + " ms", true);
    }
    if (failure_) std::rethrow_exception(failure_);
    return ended_at_.value_or(Clock::now());
}

void Job::withdraw() {
    is_over_ = true;
    const std::lock_guard no_access_is_left(in_use_);
    hold_.reset();
}

} // namespace clhsm::host::cl

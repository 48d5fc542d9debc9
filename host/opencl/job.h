// A batch on its way through a device. Any call to a driver may hang, so those calls are made on the back end's own
// threads, the workers, and the batch's owner can take it back from them at any time.
#pragma once

#include "host/core/operation.h"
#include "host/core/supply.h"
#include "host/threads/clock.h"

#include <condition_variable>
#include <optional>
#include <shared_mutex>
#include <string>

namespace clhsm::host::cl {

// What all the jobs of one back end share.
class DeviceHealth {
public:
    // With `is_optional`, the host can stand in, so the device's work ends as soon as the process begins to.
    explicit DeviceHealth(bool is_optional) : is_optional_(is_optional) {}

    // Fails every job, now and later. The first reason stands.
    void stop(const std::string& reason, bool has_hung = false);
    bool is_stopped() const { return is_stopped_; }
    bool has_hung() const { return has_hung_; }
    // Throws DeviceError if the device may not be used.
    void require_running() const;

    std::atomic<bool> has_lied{false};
    std::atomic<std::size_t> steps{0};
    std::atomic<std::size_t> builds{0}; // a driver may hold everything else up for one

private:
    bool is_optional_;
    mutable std::mutex mutex_;
    std::string reason_;
    std::atomic<bool> is_stopped_{false};
    std::atomic<bool> has_hung_{false};
};

class Job {
public:
    struct Timing {
        Seconds patience; // for any one step
        Clock::time_point not_before{};
        bool may_build = false;
        // It takes so little time that waking the owner would add a tenth, so the owner keeps its core.
        bool is_brief = false;
    };

    // A worker's only way to the batch and its owner's memory. It must not call the driver while it holds one.
    struct Access {
        std::shared_lock<std::shared_mutex> lock;
        const Batch& batch;
        Supply& supply;
    };

    Job(const Batch& batch, Supply& supply, std::shared_ptr<DeviceHealth> health, Timing timing);

    // For workers. `enter` is false if there is nothing left to do, and `access` throws if the job is over.
    bool enter();
    Access access();
    void note_delivery() { has_delivered_ = true; }
    void leave(std::exception_ptr failure);

    // For the owner. `wait` gives the time at which the job ended, or throws DeviceError.
    Clock::time_point wait();
    // After this no worker touches the batch.
    void withdraw();
    bool has_delivered() const { return has_delivered_; }

    const Timing& timing() const { return timing_; }

private:
    const Batch& batch_;
    Supply& supply_;
    std::shared_ptr<DeviceHealth> health_;
    Timing timing_;
    std::shared_ptr<void> hold_; // on the keys, until the job is withdrawn

    std::shared_mutex in_use_;
    std::atomic<bool> is_over_{false};
    std::atomic<bool> has_ended_{false};
    std::atomic<bool> has_delivered_{false};
    std::atomic<std::size_t> steps_{0};

    std::mutex mutex_;
    std::condition_variable ended_;
    std::size_t workers_ = 0;
    std::optional<Clock::time_point> ended_at_;
    std::exception_ptr failure_;
};

// The owner's hold on a job, which it withdraws when it goes.
struct Withdrawer {
    std::shared_ptr<Job> job;
    void operator()(Job* /*same*/) const { job->withdraw(); }
};
using JobHandle = std::unique_ptr<Job, Withdrawer>;

} // namespace clhsm::host::cl

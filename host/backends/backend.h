#pragma once

#include "host/core/host_runner.h"
#include "host/threads/clock.h"
#include "support/striped.h"

#include <map>
#include <string>

namespace clhsm::host {

// What to say of a back end in which find_fault has found something.
inline std::string self_test_failure(const std::string& who, const Pipeline& pipeline, const std::string& fault) {
    return who + " failed its self-test for " + std::string(pipeline.name) + ": " + fault;
}

// Something that runs batches. Any number of threads may call it at once.
class Backend {
public:
    Backend() = default;
    Backend(const Backend&) = delete;
    Backend& operator=(const Backend&) = delete;
    virtual ~Backend() = default;

    // openssl, native, cpu or gpu.
    virtual std::string_view kind() const = 0;
    virtual std::string name() const = 0;
    // Its kind, and the name of what it runs the operation on.
    virtual std::string describe(const Operation& /*operation*/) { return std::string(kind()) + ": " + name(); }
    // The tuning in use, or nothing. This may have to measure the device.
    virtual std::string configuration() { return {}; }

    // Whether a chunk of one item takes other code than a fuller one does, which must then be tested too.
    virtual bool spreads_lone_items(const Pipeline& /*pipeline*/) const { return false; }

    // Why this back end cannot be trusted with the pipeline, or nothing if it gives the known answers.
    std::string find_fault(const Pipeline& pipeline);
    // The same, but only the first call runs the test.
    const std::string& self_test(const Pipeline& pipeline);
    // Throws DeviceError if that finds a fault.
    void require_fit(const Pipeline& pipeline);

    // Throws DeviceError if the back end fails its self-test, or fails on the way.
    void run(const Batch& batch);
    // For callers that see to the self-test themselves.
    virtual void run_untested(const Batch& batch) = 0;

protected:
    // Enough to fill several groups of lanes and leave one partly filled.
    virtual std::size_t self_test_items(const Pipeline& pipeline) const { return pipeline.is_bulky() ? 19 : 67; }

private:
    ReadMostlyMutex mutex_;
    std::map<const Pipeline*, std::string> faults_;
};

// One that computes on the caller's thread and the pool's.
class HostBackend : public Backend {
public:
    std::size_t threads() const { return threads_; }

    // A guess, good for its shape, that measurements then correct.
    virtual Seconds estimate(const Pipeline& pipeline, std::size_t count) const = 0;
    // Works through the supply on at most so many threads. The caller has seen to the self-test.
    void run_supply(const Batch& batch, Supply& supply, std::size_t threads) {
        runners_[batch.operation->format()]->run_items(batch, supply, threads);
    }
    bool uses_kernels_for(const Pipeline& pipeline) const { return runners_[pipeline.format]->uses_kernels(); }

    std::string describe(const Operation& operation) final {
        return runners_[operation.format()]->means_for(operation);
    }
    void run_untested(const Batch& batch) final {
        WholeSupply supply(batch.count);
        run_supply(batch, supply, threads_);
    }

protected:
    static constexpr Seconds waking_helpers{40e-6};

    explicit HostBackend(std::size_t threads) : threads_(threads) {}

    ByFormat<HostRunner*> runners_{}; // which its constructor sets

private:
    std::size_t threads_;
};

} // namespace clhsm::host

#pragma once

#include "host/backends/backend.h"
#include "host/cache/binary_cache.h"
#include "host/scheduling/corrections.h"

#include <functional>
#include <mutex>

namespace clhsm::host {

// Times known answers in growing batches, until one has `most` items or takes `longest`. `note` gets each one's size in
// usual items, and its best time. Throws DeviceError.
void time_batches(Backend& backend, const Pipeline& pipeline, std::size_t most, Seconds longest,
                  const std::function<void(std::size_t, Seconds)>& note);

// How long one back end takes for each operation. It is kept in the cache from one process to the next.
// Any number of threads may call it at once.
class SpeedRecord {
public:
    using Estimate = std::function<Seconds(const Pipeline&, std::size_t)>;

    struct Summary {
        Seconds latency; // of one item
        double per_second;
    };

    // `identity` is all that the times depend on, but for the kernels.
    SpeedRecord(std::filesystem::path cache, std::string identity, Estimate estimate)
        : cache_(std::move(cache)), identity_(std::move(identity)), estimate_(std::move(estimate)) {}

    Seconds expected(const Pipeline& pipeline, std::size_t count, Clock::time_point now);
    // The best that has been seen, if anything has.
    std::optional<Summary> summary(const Pipeline& pipeline);

    void observe(const Pipeline& pipeline, std::size_t count, Seconds taken, bool was_alone);
    // Records what time_batches finds.
    void calibrate(Backend& backend, const Pipeline& pipeline, std::size_t most, Seconds longest);
    void save();

private:
    Seconds at_best(const Pipeline& pipeline, std::size_t count);
    Corrections& of(const Pipeline& pipeline);
    std::string entry_for(const Pipeline& pipeline) const;

    BinaryCache cache_;
    std::string identity_;
    Estimate estimate_;

    std::mutex mutex_;
    std::map<const Pipeline*, Corrections> corrections_;
    std::map<const Pipeline*, Bytes> saved_;
    Clock::time_point saved_at_ = Clock::now();
};

} // namespace clhsm::host

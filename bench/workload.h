#pragma once

#include "clients/token/session.h"

#include <functional>

namespace clhsm::bench {

struct WorkloadOptions {
    std::size_t count = 0;
    bool single = false;       // plain PKCS#11 calls, one item each
    bool pinned = false;       // columns in the module's buffers
    bool uncompressed = false; // the signers' keys
};

// Whether one item came out as it should.
using ItemCheck = std::function<bool(std::size_t item)>;

// Distinct items whose results are known. One in 1,024 is damaged, so that saying yes to all would not pass.
class Workload {
public:
    virtual ~Workload() = default;

    // Complete but for its columns and count until `generate` has run.
    virtual CLHSM_BATCH batch() = 0;
    virtual void generate(std::size_t count) = 0;
    // Overwrites all results with what no module would write.
    virtual void poison() = 0;
    // After the batch has run.
    virtual bool is_right(std::size_t item) const = 0;

    // These do an item and check it. Each is for one thread.
    virtual ItemCheck through_single_calls() = 0;
    virtual ItemCheck through_openssl() const = 0;
};

struct WorkloadKind {
    const char* name;
    // What Thales publishes for the nearest operation, and for which appliance.
    double luna_per_second;
    const char* luna_model;
    std::unique_ptr<Workload> (*make)(const client::Session& session, const WorkloadOptions& options);
};

std::span<const WorkloadKind> all_workloads();

// Runs work(begin, end) over all of `count`, on every core that the process may use.
void on_all_cores(std::size_t count, const std::function<void(std::size_t, std::size_t)>& work);

} // namespace clhsm::bench

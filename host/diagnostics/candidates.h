// Every back end that this machine has, whatever the settings would use, for commands that test and tune them.
#pragma once

#include "host/backends/backend.h"
#include "host/core/settings.h"
#include "host/opencl/runtime.h"
#include "host/threads/thread_pool.h"

namespace clhsm::host {

struct Candidate {
    std::size_t index = 0;
    std::string_view kind;
    std::optional<cl::Device> device{};

    // For its saved tuning.
    std::string identity() const;
    // The settings' tuning comes before the saved one. The pool must outlive the result.
    std::shared_ptr<Backend> make(const Settings& settings, ThreadPool& pool) const;
    // One for each way to build the kernels, the usual lanes first. Empty for OpenSSL.
    std::vector<Tuning> builds() const;
};

// In the order that gives them their index. `wanted` is a kind, an index, or empty for all.
// Throws DeviceError if there is none.
std::vector<Candidate> find_candidates(std::string_view wanted, const EngineLimits& limits);

} // namespace clhsm::host

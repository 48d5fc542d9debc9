#pragma once

#include <atomic>
#include <chrono>
#include <optional>
#include <string_view>
#include <thread>

namespace clhsm::bench {

// Of all of this process's threads.
double cpu_seconds();
// Such as "VmRSS:", if the system can tell.
std::optional<double> memory_mib(std::string_view field);

// Samples how busy the GPU is for as long as it lives.
class GpuWatch {
public:
    explicit GpuWatch(bool is_wanted);
    // Nothing unless the machine has just one GPU that NVML knows.
    std::optional<double> percent() const;

private:
    std::atomic<unsigned> sum_{0};
    std::atomic<unsigned> samples_{0};
    std::jthread sampler_;
};

} // namespace clhsm::bench

#include "bench/meters/utilisation.h"

#include "bench/meters/nvml.h"

#include <array>
#include <fstream>

namespace clhsm::bench {

double cpu_seconds() {
    timespec used{};
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return static_cast<double>(used.tv_sec) + static_cast<double>(used.tv_nsec) * 1e-9;
}

std::optional<double> memory_mib(std::string_view field) {
    std::ifstream status("/proc/self/status");
    std::string name;
    double kib = 0;
    while (status >> name) {
        if (name == field && status >> kib) return kib / 1024;
    }
    return std::nullopt;
}

GpuWatch::GpuWatch(bool is_wanted) {
    const std::optional<Nvml> found = is_wanted ? Nvml::find() : std::nullopt;
    if (!found) return;
    sampler_ = std::jthread([this, gpu = *found](const std::stop_token& stop) {
        // A reading covers the last fraction of a second, so the first ones would be of the time before.
        for (int turn = 0; !stop.stop_requested(); turn++) {
            std::this_thread::sleep_for(std::chrono::milliseconds(50));
            std::array<unsigned, 2> cores_and_memory{};
            if (turn < 4 || !gpu.read("nvmlDeviceGetUtilizationRates", cores_and_memory.data())) continue;
            sum_ += cores_and_memory[0];
            samples_++;
        }
    });
}

std::optional<double> GpuWatch::percent() const {
    return samples_ != 0 ? std::optional(static_cast<double>(sum_) / samples_) : std::nullopt;
}

} // namespace clhsm::bench

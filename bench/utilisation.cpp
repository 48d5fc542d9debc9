#include "bench/utilisation.h"

#include <dlfcn.h>

#include <array>

namespace clhsm::bench {

double cpu_seconds() {
    timespec used{};
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return static_cast<double>(used.tv_sec) + static_cast<double>(used.tv_nsec) * 1e-9;
}

GpuWatch::GpuWatch(bool is_wanted) {
    void* library = is_wanted ? dlopen("libnvidia-ml.so.1", RTLD_NOW) : nullptr;
    if (library == nullptr) return;
    const auto start = reinterpret_cast<int (*)()>(dlsym(library, "nvmlInit_v2"));
    const auto count_devices = reinterpret_cast<int (*)(unsigned*)>(dlsym(library, "nvmlDeviceGetCount_v2"));
    const auto find = reinterpret_cast<int (*)(unsigned, void**)>(dlsym(library, "nvmlDeviceGetHandleByIndex_v2"));
    const auto read = reinterpret_cast<int (*)(void*, unsigned*)>(dlsym(library, "nvmlDeviceGetUtilizationRates"));
    unsigned count = 0;
    void* device = nullptr;
    if (start == nullptr || count_devices == nullptr || find == nullptr || read == nullptr || start() != 0 ||
        count_devices(&count) != 0 || count != 1 || find(0, &device) != 0)
        return;
    sampler_ = std::jthread([this, read, device](const std::stop_token& stop) {
        // A reading covers the last fraction of a second, so the first ones would be of the time before.
        for (int turn = 0; !stop.stop_requested(); turn++) {
            std::this_thread::sleep_for(std::chrono::milliseconds(50));
            std::array<unsigned, 2> cores_and_memory{};
            if (turn < 4 || read(device, cores_and_memory.data()) != 0) continue;
            sum_ += cores_and_memory[0];
            samples_++;
        }
    });
}

std::optional<double> GpuWatch::percent() const {
    return samples_ != 0 ? std::optional(static_cast<double>(sum_) / samples_) : std::nullopt;
}

} // namespace clhsm::bench

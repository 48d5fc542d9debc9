#pragma once

#include <functional>
#include <optional>
#include <string>

namespace clhsm::bench {

struct Energy {
    double joules = 0;
    std::string parts{}; // that were metered, such as "GPU and CPU"
};

// What the whole of the GPU and of the CPU's packages use while `work` runs, as far as NVML and RAPL tell. If neither
// does, it is not run.
std::optional<Energy> energy_for(bool uses_gpu, const std::function<void()>& work);

} // namespace clhsm::bench

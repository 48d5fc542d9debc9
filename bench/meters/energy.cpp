#include "bench/meters/energy.h"

#include "bench/meters/nvml.h"

#include <filesystem>
#include <fstream>
#include <map>

namespace clhsm::bench {
namespace {

std::optional<double> gpu_joules(const std::optional<Nvml>& gpu) {
    unsigned long long millijoules = 0;
    if (!gpu || !gpu->read("nvmlDeviceGetTotalEnergyConsumption", &millijoules)) return std::nullopt;
    return static_cast<double>(millijoules) / 1e3;
}

std::optional<double> joules_in(const std::filesystem::path& file) {
    double microjoules = 0;
    return std::ifstream(file) >> microjoules ? std::optional(microjoules / 1e6) : std::nullopt;
}

// The other zones are parts of these, or hold them. Linux lets only root read them.
std::map<std::filesystem::path, double> package_joules() {
    std::map<std::filesystem::path, double> found;
    std::error_code none;
    for (const auto& zone : std::filesystem::directory_iterator("/sys/class/powercap", none)) {
        std::string name;
        std::ifstream(zone.path() / "name") >> name;
        const std::optional<double> joules = joules_in(zone.path() / "energy_uj");
        if (joules && name.starts_with("package") && zone.path().filename().string().starts_with("intel-rapl:"))
            found[zone.path()] = *joules;
    }
    return found;
}

} // namespace

std::optional<Energy> energy_for(bool uses_gpu, const std::function<void()>& work) {
    const std::optional<Nvml> gpu = uses_gpu ? Nvml::find() : std::nullopt;
    const std::optional<double> gpu_before = gpu_joules(gpu);
    const auto before = package_joules();
    if (uses_gpu ? !gpu_before : before.empty()) return std::nullopt;
    work();
    Energy used{gpu_joules(gpu).value_or(0) - gpu_before.value_or(0), !gpu_before      ? "CPU"
                                                                      : before.empty() ? "GPU"
                                                                                       : "GPU and CPU"};
    for (const auto& [zone, joules] : package_joules()) {
        const double step = joules - before.at(zone);
        used.joules += step >= 0 ? step : step + joules_in(zone / "max_energy_range_uj").value_or(0);
    }
    return used.joules > 0 ? std::optional(used) : std::nullopt;
}

} // namespace clhsm::bench

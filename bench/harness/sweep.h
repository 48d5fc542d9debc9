#pragma once

#include "bench/harness/measure.h"

#include <map>

namespace clhsm::bench {

struct SweepRow {
    std::size_t count = 0;
    std::size_t checked = 0;
    std::map<std::string, double> per_second{}; // by CLHSM_DEVICE
    std::string auto_device{};

    double auto_over_best() const;
};

// Times `auto` and each back end that can be forced, in turns, at every power of two up to the plan's count.
// CLHSM_HOME must be a temporary one. Throws if any result is wrong.
std::vector<SweepRow> sweep(const std::filesystem::path& module_path, const WorkloadKind& kind, const Plan& plan,
                            const std::vector<std::string>& devices);

} // namespace clhsm::bench

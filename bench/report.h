#pragma once

#include "bench/sweep.h"

namespace clhsm::bench {

// One line of JSON.
std::string json_report(const WorkloadKind& kind, const Plan& plan, const Measurement& result);

std::string table_report(const std::vector<std::pair<const WorkloadKind*, Measurement>>& results);

// A table, or one line of JSON for each size.
// The CPU, the GPU and both, beside the published figures.
std::string road_report(const std::vector<Measurement>& results);
std::string sweep_report(const WorkloadKind& kind, const std::vector<SweepRow>& rows, bool json);

} // namespace clhsm::bench

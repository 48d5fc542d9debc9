#pragma once

#include "bench/measure.h"

namespace clhsm::bench {

// One line of JSON.
std::string json_report(const WorkloadKind& kind, const Plan& plan, const Measurement& result);

std::string table_report(const std::vector<std::pair<const WorkloadKind*, Measurement>>& results);

} // namespace clhsm::bench

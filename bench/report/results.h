// Reads report.json, for the pages that are written from it.
#pragma once

#include "bench/report/published.h"

namespace clhsm::bench {

// Those of one part of the report, and perhaps of one workload. Each has its run's module too.
std::vector<Json> results_of(const Json& report, std::string_view part, const std::string& workload = "");
// Another maker's module may lack a workload, so only clhsm's own runs count.
bool is_incomplete(const Json& report);
// Empty if it was not measured.
std::string figure_of(const Json& result, const char* name);

} // namespace clhsm::bench

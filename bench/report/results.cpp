#include "bench/report/results.h"

#include "bench/report/charts.h"

namespace clhsm::bench {

std::vector<Json> results_of(const Json& report, std::string_view part, const std::string& workload) {
    std::vector<Json> found;
    for (const Json& run : report.at("runs")) {
        for (const Json& result : run.at("results")) {
            if (run.value("part", "") == part && (workload.empty() || result.at("workload") == workload))
                found.emplace_back(result)["module"] = run.at("module");
        }
    }
    return found;
}

bool is_incomplete(const Json& report) {
    return std::ranges::any_of(report.at("runs"),
                               [](const Json& run) { return run.contains("error") && run.at("module") == "clhsm"; });
}

std::string figure_of(const Json& result, const char* name) { return result.contains(name) ? brief(result[name]) : ""; }

} // namespace clhsm::bench

#pragma once

#include "bench/report/published.h"

#include <map>

namespace clhsm::bench {

// By their names: report.html, which needs no other, and each of its charts as a file of its own.
std::map<std::string, std::string> comparison_files(const Json& report);

} // namespace clhsm::bench

#pragma once

#include "bench/report/published.h"

namespace clhsm::bench {

// A report's own measurements as a page of Markdown, for the manual.
std::string figures_page(const Json& report);

} // namespace clhsm::bench

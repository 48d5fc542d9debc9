// The v2x workload: vehicles' messages through the RSU library, from bytes to verdicts.
#pragma once

#include "bench/harness/measure.h"

namespace clhsm::bench {

// One measurement for each value of CLHSM_DEVICE, all on the same traffic. An empty one leaves that as it is.
// With several, those that this machine lacks are left out.
std::vector<Measurement> measure_road(const std::string& uri, const Plan& plan,
                                      const std::vector<std::string>& devices);

} // namespace clhsm::bench

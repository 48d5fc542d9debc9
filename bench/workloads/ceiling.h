#pragma once

#include "bench/harness/measure.h"

namespace clhsm::bench {

// What an OpenCL device can do at best: multiply-adds on doubles a second, and the words that it reads from its
// registers when each of those has three operands there.
Measurement measure_ceiling(const Plan& plan);

} // namespace clhsm::bench

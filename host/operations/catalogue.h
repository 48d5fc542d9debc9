// Everything that can run on a back end. The self-tests and the checks for side channels go through these lists.
#pragma once

#include "host/core/pipeline.h"

#include <vector>

namespace clhsm::host {

// Those that a caller's operation can have. Of the pairs of packet algorithms, only one is listed.
std::vector<const Pipeline*> all_pipelines();

// One for each file in opencl/kernels.
std::vector<const Kernel*> all_kernels();

} // namespace clhsm::host

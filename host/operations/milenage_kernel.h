#pragma once

#include "host/operations/authentication.h"

namespace clhsm::host {

// The layout is in opencl/base/contract.h.
Secret milenage_kernel_key(const AkaScheme& scheme);

} // namespace clhsm::host

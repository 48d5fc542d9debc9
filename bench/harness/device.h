// PKCS#11 cannot name a device's memory or registers, so measures of those go to the compute library.
#pragma once

#include "host/diagnostics/candidates.h"

namespace clhsm::bench {

// The one that CLHSM_DEVICE names, or else the first GPU.
inline host::cl::Device opencl_device(const std::string& needed_by) {
    const host::Settings settings = host::Settings::from_environment();
    const host::Candidate chosen =
        host::find_candidates(settings.device == "auto" ? "gpu" : settings.device, settings.limits).front();
    if (!chosen.device) throw std::runtime_error(needed_by + " needs an OpenCL device");
    return *chosen.device;
}

} // namespace clhsm::bench

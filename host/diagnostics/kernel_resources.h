// What a driver's compiler has made of each kernel.
#pragma once

#include "host/core/pipeline.h"
#include "host/core/settings.h"
#include "host/opencl/device.h"

namespace clhsm::host {

struct KernelResources {
    std::string name;
    std::size_t private_bytes = 0; // of memory for each work-item, which is where registers spill
    std::size_t largest_group = 0;
    std::size_t wave = 0; // the multiple of work-items that the driver prefers
};

// Of the pipelines' kernels, in the form and lanes of `build`. Throws DeviceError.
std::vector<KernelResources> kernel_resources(const cl::Device& device, const Settings& settings, const Tuning& build,
                                              const std::vector<const Pipeline*>& pipelines);

} // namespace clhsm::host

// `clhsm devices`, `clhsm tune` and `clhsm selftest`.
#pragma once

#include "cli/access/options.h"

namespace clhsm::cli {

struct DeviceOptions {
    std::string device;
    std::string operation;
    bool json = false;
};
ExitStatus devices(const DeviceOptions& options);
ExitStatus tune(const DeviceOptions& options);
ExitStatus selftest(const DeviceOptions& options);

} // namespace clhsm::cli

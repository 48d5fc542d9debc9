// `clhsm devices`, `tune`, `selftest` and `report`.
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
ExitStatus report(const DeviceOptions& options);

} // namespace clhsm::cli

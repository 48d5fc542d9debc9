// What `clhsm tune` found for a device, kept in the cache.
#pragma once

#include "host/core/settings.h"

namespace clhsm::host {

// Stands for the host as Device::identity does for a device. Machines can share a cache.
std::string host_identity();

// Empty if there is none.
Tuning saved_tuning(const std::filesystem::path& cache, const std::string& device);
// False if it could not be written.
bool save_tuning(const std::filesystem::path& cache, const std::string& device, const Tuning& tuning);

} // namespace clhsm::host

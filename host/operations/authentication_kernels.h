// What the kernels for authentication vectors need of the host: their pipelines, and their key.
#pragma once

#include "host/operations/authentication.h"

namespace clhsm::host {

// Milenage's and then TUAK's: Luna's vectors, 5G's, and those with one derived key.
std::span<const Pipeline> authentication_pipelines();
// Null if there are no kernels for it.
const Pipeline* pipeline_for(const AkaScheme& scheme);
Secret kernel_key_for(const AkaScheme& scheme);

} // namespace clhsm::host

#pragma once

#include "host/operations/authentication.h"
#include "host/operations/ecdsa.h"
#include "host/operations/ecqv.h"
#include "host/operations/suci.h"

namespace clhsm::host {

// Every operation that any back end may get kernels for.
constexpr std::array<const Pipeline*, 6> all_pipelines{&suci_a_pipeline,       &suci_b_pipeline, &ecdsa_digest_pipeline,
                                                       &ecdsa_sha256_pipeline, &ecqv_pipeline,   &milenage_pipeline};

} // namespace clhsm::host

#pragma once

#include "host/lattice/pipelines.h"
#include "host/operations/authentication.h"
#include "host/operations/ecdsa.h"
#include "host/operations/ecqv.h"
#include "host/operations/suci.h"
#include "host/packets/pipelines.h"

namespace clhsm::host {

// Those whose batches have one key, or none.
constexpr std::array<const Pipeline*, 6> staged_pipelines{&suci_a_pipeline,       &suci_b_pipeline,
                                                          &ecdsa_digest_pipeline, &ecdsa_sha256_pipeline,
                                                          &ecqv_pipeline,         &milenage_pipeline};

// Between them they have every kernel that a back end may get.
inline std::vector<const Pipeline*> all_pipelines() {
    std::vector<const Pipeline*> all = usual_packet_pipelines();
    all.insert(all.begin(), staged_pipelines.begin(), staged_pipelines.end());
    for (const Pipeline& pipeline : lattice_pipelines()) all.push_back(&pipeline);
    return all;
}

} // namespace clhsm::host

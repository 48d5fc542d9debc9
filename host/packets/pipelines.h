#pragma once

#include "host/packets/operation.h"

namespace clhsm::host {

// One for each pair, whatever the use. Null if both are null algorithms.
const Pipeline* packet_pipeline(Algorithm cipher, Algorithm integrity);

// One for each algorithm, and one pair.
std::vector<const Pipeline*> usual_packet_pipelines();

// So many items of many lengths under new keys, with the results that the host's kernels give. Sparse keys and
// data are all zeros.
KnownAnswers fresh_packets(const Pipeline& pipeline, std::size_t count, bool is_sparse);

} // namespace clhsm::host

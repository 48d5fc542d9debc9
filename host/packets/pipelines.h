#pragma once

#include "host/packets/operation.h"

namespace clhsm::host {

// One for each pair, whatever the use. Null if both are null algorithms.
const Pipeline* packet_pipeline(Algorithm cipher, Algorithm integrity);

// One for each algorithm, and one pair.
std::vector<const Pipeline*> usual_packet_pipelines();

} // namespace clhsm::host

// Items for the lattice pipelines, answered by the host's kernels one at a time.
#pragma once

#include "host/core/examples.h"
#include "host/lattice/pipelines.h"

#include <functional>

namespace clhsm::host {

// Of so many bytes. Number 0 is the key's seed.
using NumberedBytes = std::function<Bytes(std::size_t number, std::size_t size)>;

// Every other one is damaged, where the pipeline has such a thing.
KnownAnswers lattice_examples(const LatticePipeline& pipeline, std::size_t count, const NumberedBytes& bytes);

// A LatticePipeline's `known` and `fresh`.
// A key or a signature is too long to list, so these are computed and then compared with a digest of what other
// implementations give. Throws DeviceError if they differ.
KnownAnswers lattice_known_answers(const Pipeline& self);
KnownAnswers fresh_lattice_examples(const Pipeline& self, std::size_t count, Keys keys);

} // namespace clhsm::host

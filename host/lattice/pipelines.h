#pragma once

#include "host/core/operation.h"
#include "host/crypto/parameter_sets.h"

namespace clhsm::host {

// By their inputs, and their output.
enum class LatticeJob {
    generate,    // the seed; the public key and then the private one
    encapsulate, // 32 random bytes; the ciphertext and then the secret
    decapsulate, // the ciphertext; the secret
    sign,        // 32 random bytes or zeros, and M' in two parts; the signature
    verify,      // the signature, and M' in two parts
    open_suci,   // the scheme output; the plaintext
};

struct LatticePipeline : Pipeline {
    const ParameterSet* set = nullptr;
    LatticeJob job{};
};

std::span<const LatticePipeline> lattice_pipelines();
// Throws std::invalid_argument if the set has no such job.
const Pipeline& lattice_pipeline(const ParameterSet& set, LatticeJob job);

} // namespace clhsm::host

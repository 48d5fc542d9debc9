// Items for SLH-DSA's pipelines. A real signature of SHA2-128s takes two million hashes, which no self-test can wait
// for.
#pragma once

#include "host/core/examples.h"
#include "host/operations/slh_dsa_hashes.h"

namespace clhsm::host {

// It has one real leaf, in its top tree, and all else in a signature is arbitrary. It uses that leaf again and again,
// so it protects nothing. Its signatures are valid, and take the same work to verify as any.
class ThrowawaySlhDsaKey {
public:
    ThrowawaySlhDsaKey(const ParameterSet& set, ByteView seed);

    const Bytes& public_value() const { return public_value_; }
    // M' comes in two parts.
    Bytes sign(ByteView prefix, ByteView message) const;

private:
    Bytes sign_at_top(SlhDsaHashes& hashes, const SlhDsaHashes::Node& message) const;

    const ParameterSet& set_;
    Bytes public_value_;
    SlhDsaHashes::Leaf leaf_;
    Bytes top_; // the starts of the leaf's chains, and its path
};

KnownAnswers slh_dsa_known_answers(const Pipeline& self);
KnownAnswers fresh_slh_dsa_examples(const Pipeline& self, std::size_t count, Keys keys);

} // namespace clhsm::host

// Items for Falcon's pipeline. clhsm has no real signer, so fresh ones are under a key for which anyone can sign.
#pragma once

#include "host/core/examples.h"
#include "host/lattice/falcon_key.h"

namespace clhsm::host {

// HashToPoint.
FalconPolynomial falcon_point(ByteView nonce, ByteView message);
// With no padding.
Bytes encode_falcon_signature(ByteView nonce, const FalconPolynomial& s2);

// Its key is 111 x^shift, and 111 is about the root of q, so a division gives a short vector. It protects nothing, but
// its signatures are as long as real ones, and take the same work to verify.
class ThrowawayFalconKey {
public:
    explicit ThrowawayFalconKey(std::size_t shift) : shift_(shift % CLHSM_FALCON_N) {}

    Bytes public_value() const;
    Bytes sign(ByteView nonce, ByteView message) const;

private:
    std::size_t shift_;
};

KnownAnswers falcon_known_answers(const Pipeline& self);
KnownAnswers fresh_falcon_examples(const Pipeline& self, std::size_t count, Keys keys);

} // namespace clhsm::host

// The arithmetic on a V2X unit's private keys (IEEE 1609.2.1 section 9.3, and SEC 4), on a curve of 256 bits.
#pragma once

#include "host/crypto/ec_key.h"

namespace clhsm::host {

struct Expansion {
    ByteView key; // for AES-128
    std::uint32_t period;
    std::uint32_t index;
    bool is_for_encryption;
};

// These throw InvalidKey if the result is zero.
std::shared_ptr<const EcKey> cocoon_of(const EcKey& caterpillar, const Expansion& expansion);
// factor * key + addend.
std::shared_ptr<const EcKey> reconstructed(const EcKey& key, ByteView factor, ByteView addend);

} // namespace clhsm::host

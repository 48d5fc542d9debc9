// Making and checking the keys that are plain numbers: RSA, DSA and Diffie-Hellman. All of these throw InvalidKey.
#pragma once

#include "host/crypto/key.h"

#include <optional>

namespace clhsm::host {

std::size_t bit_length(ByteView big_endian);

KeyPointer generate_rsa(std::size_t bits, ByteView public_exponent);
// Checks the public numbers and, if there are private ones, that they undo them.
void check_rsa(const Key& key);

// These two give keys that have only p, g and perhaps q.
KeyPointer generate_dsa_group(std::size_t prime_bits, std::size_t subprime_bits);
KeyPointer generate_dh_group(std::size_t prime_bits);

// The group of a DSA or Diffie-Hellman key. Only DSA's has a subprime.
struct ModularGroup {
    ByteView prime;
    ByteView subprime;
    ByteView base;

    // A public value is worked out from the private one, if that is given.
    KeyPointer key(ByteView public_value, ByteView private_value) const;
    // With 0 bits, the private value may be as long as the group allows.
    KeyPointer generate(std::size_t private_bits) const;
};

// As long as the prime. Nothing if the peer's value is out of range or of low order.
std::optional<Secret> agree_dh(const Key& own, ByteView peer);

} // namespace clhsm::host

// The store's cryptography. docs/store.md gives the format.
#pragma once

#include "support/bytes.h"

#include <optional>

namespace clhsm::emulator {

constexpr std::size_t sealing_key_size = 32;

// AES-256-GCM with a random nonce: the nonce, the ciphertext and the tag. `context` is authenticated, not stored.
Bytes seal(ByteView key, ByteView context, ByteView plaintext);
std::optional<Secret> unseal(ByteView key, ByteView context, ByteView sealed);

// A partition's key, sealed under a key that scrypt derives from one role's PIN.
struct Credential {
    Bytes salt;
    std::int64_t cost = 0; // log2 of scrypt's N
    Bytes sealed_key;

    static Credential create(ByteView pin, ByteView context, ByteView partition_key);
    // Nothing if the PIN is wrong.
    std::optional<Secret> open(ByteView pin, ByteView context) const;
    bool is_well_formed() const;
};

} // namespace clhsm::emulator

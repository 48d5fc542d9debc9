// The store's cryptography. docs/internals/store.md gives the format.
#pragma once

#include "host/crypto/library.h"

#include <optional>

namespace clhsm::emulator {

constexpr std::size_t sealing_key_size = 32;

// AES-256-GCM with a random nonce: the nonce, the ciphertext and the tag. `context` is authenticated, not stored.
class Sealer {
public:
    static constexpr std::size_t nonce_size = 12;
    static constexpr std::size_t tag_size = 16;
    static constexpr std::size_t overhead = nonce_size + tag_size;

    explicit Sealer(ByteView key);
    Bytes seal(ByteView context, ByteView plaintext);
    std::optional<Secret> open(ByteView context, ByteView sealed);

private:
    void run(bool encrypt, ByteView nonce, ByteView context, ByteView input, std::uint8_t* output);
    bool finish();

    host::CipherContext gcm_;
};

// A key, sealed under one that scrypt derives from a PIN or a passphrase.
struct Credential {
    Bytes salt;
    std::uint64_t cost = 0; // log2 of scrypt's N
    Bytes sealed_key;
    Bytes ticket_key{}; // of a credential that this one replaced, if its tickets are still to hold

    // 128 MiB, which is OWASP's minimum. Guessing must cost memory, which a GPU has little of for each core.
    static constexpr std::uint64_t pin_cost = 17;
    static constexpr std::uint64_t format_1_pin_cost = 15;
    static constexpr std::size_t sealed_size = sealing_key_size + Sealer::overhead;
    static constexpr std::size_t max_pin_size = 255;

    static Credential create(ByteView pin, ByteView context, ByteView key, std::uint64_t cost = pin_cost);
    // Nothing if the PIN is wrong.
    std::optional<Secret> open(ByteView pin, ByteView context) const;
    bool is_well_formed() const;

    bool operator==(const Credential&) const = default;
};

} // namespace clhsm::emulator

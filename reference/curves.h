// The workloads done directly in OpenSSL, sharing no code with the module. This makes the benchmark's and the
// tests' inputs, and is the baseline, so it keeps every context that OpenSSL lets it keep.
#pragma once

#include "clients/suci/identifiers.h"

#include <functional>
#include <optional>
#include <random>

namespace clhsm::reference {

using client::Scheme;

// For test data only.
using Random = std::mt19937_64;
Bytes random_bytes(Random& random, std::size_t size);

// Profile B's is uncompressed.
Bytes public_key(Scheme profile, ByteView private_key);

// TS 33.501 annex C.3 under one home-network key, on one thread.
class Suci {
public:
    Suci(Scheme profile, ByteView private_key);
    Suci(Suci&& other) noexcept;
    ~Suci();

    // A scheme output with a compressed ephemeral key.
    Bytes conceal(ByteView ephemeral_private_key, ByteView plaintext);
    // The same for any ephemeral point, through the private key. Nothing if OpenSSL refuses the point.
    std::optional<Bytes> conceal_for_point(ByteView point, ByteView plaintext);
    std::optional<Bytes> deconceal(ByteView scheme_output);
    // The bare shared secret.
    std::optional<Bytes> agree(ByteView point);

private:
    struct State;
    std::unique_ptr<State> state_;
};

// ECDSA on P-256, on one thread. A signature is r and s.
class Ecdsa {
public:
    Ecdsa();
    Ecdsa(Ecdsa&& other) noexcept;
    ~Ecdsa();

    Bytes sign(ByteView private_key, ByteView nonce, ByteView digest);
    // The key is decoded only if it differs from the last one.
    bool verify(ByteView public_key, ByteView digest, ByteView signature);

private:
    struct State;
    std::unique_ptr<State> state_;
};

// Signs digests with a new key and OpenSSL's own nonces, on one thread, and says only whether it could.
std::function<bool(ByteView digest)> openssl_signing();

} // namespace clhsm::reference

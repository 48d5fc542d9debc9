#pragma once

#include "host/crypto/library.h"
#include "support/points.h"
#include "support/spares.h"

#include <optional>

namespace clhsm::host {

enum class Curve { x25519, p256 };

// The size of a private key, a coordinate and a shared secret, on both curves.
constexpr std::size_t scalar_size = 32;

// The size of the encoded point that starts `bytes`, which may be more than there is. Nothing if its first byte
// names no encoding: SEC 1's hybrid forms and infinity are refused.
inline std::optional<std::size_t> encoded_point_size(Curve curve, ByteView bytes) {
    if (curve == Curve::x25519) return scalar_size;
    if (bytes.empty() || bytes[0] < 2 || bytes[0] > 4) return std::nullopt;
    return bytes[0] == 4 ? 1 + 2 * scalar_size : 1 + scalar_size;
}

// A validated public key, with or without its private half. It never changes, so threads can share it.
class EcKey {
public:
    // These throw InvalidKey. A P-256 scalar is big-endian, with any number of leading zeros. An X25519 key is
    // the 32 bytes of RFC 7748.
    static std::shared_ptr<const EcKey> from_private(Curve curve, ByteView scalar);
    static std::shared_ptr<const EcKey> from_public(Curve curve, ByteView point);
    static std::shared_ptr<const EcKey> generate(Curve curve);

    Curve curve() const { return curve_; }
    ByteView private_value() const { return private_; } // empty, or 32 bytes
    ByteView public_value() const { return public_; }   // uncompressed
    EVP_PKEY* handle() const { return handle_.get(); }
    // For OpenSSL contexts on this key. Setting them up for each call would add a fifth to a lone one.
    Spares& spares() const { return spares_; }

    EcKey(Curve curve, Secret private_value, Pkey handle);

private:
    Curve curve_;
    Secret private_;
    Bytes public_;
    Pkey handle_;
    mutable Spares spares_;
};

// Diffie-Hellman between one private key and many peers, on one thread.
class Agreement {
public:
    explicit Agreement(const EcKey& own);
    // Nothing if the peer's point is malformed, off the curve or of low order.
    std::optional<Secret> with(ByteView peer);

private:
    std::optional<Secret> with_x25519(ByteView peer);
    std::optional<Secret> with_p256(ByteView peer);

    Curve curve_;
    PkeyContext x25519_;
    BigNumber scalar_;
    BigNumberContext numbers_;
};

} // namespace clhsm::host

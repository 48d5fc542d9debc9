#pragma once

#include "host/crypto/curves.h"
#include "host/crypto/key.h"
#include "support/points.h"

namespace clhsm::host {

// A validated key on any of the curves.
class EcKey final : public Key {
public:
    // These throw InvalidKey. A Weierstrass scalar is big-endian, with any number of leading zeros. Other keys are
    // the bytes of RFC 7748 and RFC 8032.
    static std::shared_ptr<const EcKey> from_private(Curve curve, ByteView scalar);
    static std::shared_ptr<const EcKey> from_public(Curve curve, ByteView point);
    static std::shared_ptr<const EcKey> from_private(const Key& decoded);
    static std::shared_ptr<const EcKey> from_public(const Key& decoded);
    static std::shared_ptr<const EcKey> generate(Curve curve);

    Curve curve() const { return curve_; }
    ByteView private_value() const { return private_; } // empty, or of the curve's private size
    // The private value of an X25519 or P-256 key as the kernels take it, least significant byte first.
    Secret ladder_scalar() const;
    ByteView public_value() const { return public_; } // uncompressed
    // In either form.
    bool has_point(ByteView encoded) const;
    Bytes public_key_info() const override;
    // OpenSSL's memory goes into core dumps, so it gets a lasting copy only of a key that needs one.
    EVP_PKEY* handle() const override;

    EcKey(Curve curve, Secret private_value, Bytes public_value)
        : Key(nullptr), curve_(curve), private_(std::move(private_value)), public_(std::move(public_value)) {}

private:
    friend class Agreement;

    // OpenSSL's contexts on the key last while calls overlap. Making them takes its global locks, and it has the key
    // at such a time anyway.
    struct Overlap {
        std::shared_ptr<Spares> join();

        std::mutex mutex;
        std::weak_ptr<Spares> contexts;
    };

    Curve curve_;
    Secret private_;
    Bytes public_;
    std::shared_ptr<Overlap> overlap_ = private_.empty() ? nullptr : std::make_shared<Overlap>();
    mutable std::once_flag has_handle_;
    mutable Pkey handle_;
};

// Diffie-Hellman between one private key and many peers, on one thread. OpenSSL has the key only while some call runs.
class Agreement {
public:
    enum class Cofactor { left_out, applied };

    explicit Agreement(const EcKey& own);
    // Nothing if the peer's point is malformed, off the curve or of low order.
    std::optional<Secret> with(ByteView peer, Cofactor cofactor = Cofactor::left_out);

private:
    PkeyContext new_montgomery_context();
    std::optional<Secret> with_montgomery(ByteView peer);
    std::optional<Secret> with_weierstrass(ByteView peer, Cofactor cofactor);

    Curve curve_;
    Secret private_;
    Bytes public_;
    std::shared_ptr<EcKey::Overlap> overlap_;
    PkeyContext maker_;
    Pkey peer_;
    BigNumberContext numbers_;
};

} // namespace clhsm::host

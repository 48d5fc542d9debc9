#pragma once

#include "host/crypto/ec_key.h"
#include "host/crypto/parameter_sets.h"

#include <mutex>

namespace clhsm::host {

// A validated key of ML-KEM, ML-DSA, X-Wing, Falcon or SLH-DSA. Only the last may have a handle in OpenSSL.
class PostQuantumKey final : public Key {
public:
    using Pointer = std::shared_ptr<const PostQuantumKey>;

    // These throw InvalidKey. A private key needs its seed or its value, and with both they must agree.
    static Pointer from_private(const ParameterSet& set, ByteView seed, ByteView value);
    static Pointer from_public(const ParameterSet& set, ByteView value);
    static Pointer generate(const ParameterSet& set);
    // These give null for DER that is not of such a key. They take every form that OpenSSL 3.5 writes.
    static Pointer from_private_key_info(ByteView der);
    static Pointer from_public_key_info(ByteView der);

    const ParameterSet& set() const { return *parts_.set; }
    ByteView seed() const { return parts_.seed; }
    ByteView private_value() const { return parts_.private_value; }
    ByteView public_value() const { return parts_.public_value; }
    const EcKey& x25519() const { return *parts_.x25519; }
    // As the kernels take it. It is made when it is first wanted.
    ByteView expanded() const;

    Bytes public_key_info() const override;
    Secret private_key_info() const override;
    Secret short_private_key_info() const override;

    struct Parts {
        const ParameterSet* set;
        Secret seed{};
        Secret private_value{};
        Bytes public_value{};
        // X-Wing's two halves.
        Pointer ml_kem{};
        std::shared_ptr<const EcKey> x25519{};
    };

    explicit PostQuantumKey(Parts parts, Pkey handle = {}) : Key(std::move(handle)), parts_(std::move(parts)) {}

private:
    Parts parts_;
    mutable std::once_flag expanding_;
    mutable Secret expanded_;
};

// Whether the OpenSSL that was loaded has it, as 3.5 and later do.
bool has_slh_dsa();

} // namespace clhsm::host

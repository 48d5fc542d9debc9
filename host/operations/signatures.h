// Signatures under one key, through OpenSSL: ECDSA and DSA on a digest, as r and s, and EdDSA on a message.
#pragma once

#include "host/core/operation.h"
#include "host/crypto/curves.h"
#include "host/crypto/key.h"

namespace clhsm::host {

enum class SignatureKind { pair, edwards };

// RFC 8032's forms beyond the pure one with no context.
struct EdwardsForm {
    const char* instance; // by OpenSSL's name
    Bytes context;
};
// OpenSSL has them since 3.2. An older one would ignore the form, and sign in the pure one.
inline bool has_edwards_forms() { return OpenSSL_version_num() >= 0x30200000; }

class SignatureOperation : public Operation {
public:
    // `size` is a signature's.
    SignatureOperation(SignatureKind kind, KeyPointer key, std::size_t size, std::optional<EdwardsForm> form = {})
        : kind_(kind), key_(std::move(key)), signature_size_(size), form_(std::move(form)) {}

protected:
    bool admits(ByteView data) const;

    SignatureKind kind_;
    KeyPointer key_;
    std::size_t signature_size_;
    std::optional<EdwardsForm> form_;
};

class Sign final : public SignatureOperation {
public:
    using SignatureOperation::SignatureOperation;
    Admission admit(const Inputs& inputs) const override;
    std::shared_ptr<Worker> worker() const override;
};

// The inputs are the data and the signature.
class Verify final : public SignatureOperation {
public:
    using SignatureOperation::SignatureOperation;
    std::span<const Column> columns() const override { return public_columns<2>; }
    Admission admit(const Inputs& inputs) const override;
    std::shared_ptr<Worker> worker() const override;
};

// `context` has been started for verifying.
Status verify_pair(EVP_PKEY_CTX* context, ByteView digest, ByteView signature);

// Verifies ECDSA under one point after another, on one curve and one thread.
class PointVerifier {
public:
    explicit PointVerifier(Curve curve);
    Status verify(ByteView point, ByteView digest, ByteView signature);

private:
    Key key_; // it takes each point in turn, since a new key would build its own group
};

} // namespace clhsm::host

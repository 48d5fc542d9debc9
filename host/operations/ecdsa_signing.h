// Signing with ECDSA on P-256 in batches. opencl/curve/ecdsa_signing.h describes the method and its checks.
#pragma once

#include "host/operations/ecdsa.h"

namespace clhsm::host {

extern const Pipeline ecdsa_digest_signing_pipeline;
extern const Pipeline ecdsa_sha256_signing_pipeline;

// The inputs are the data and 32 random bytes. The nonce is a hash of those and the key, so it stays secret and unique
// even if the random bytes are neither.
class EcdsaSign final : public Operation {
public:
    EcdsaSign(SignedData data, std::shared_ptr<const EcKey> key) : data_(data), key_(std::move(key)) {}

    Admission admit(const Inputs& inputs) const override;
    std::shared_ptr<Worker> worker() const override;
    const Pipeline* pipeline() const override;
    Secret kernel_key() const override;
    const void* identity() const override { return key_.get(); }

private:
    SignedData data_;
    std::shared_ptr<const EcKey> key_;
};

} // namespace clhsm::host

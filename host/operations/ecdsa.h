// Verifying ECDSA on P-256, with a key for each signature. A signature is r and s, 32 big-endian bytes each.
#pragma once

#include "host/core/operation.h"
#include "host/crypto/ec_key.h"

namespace clhsm::host {

constexpr std::size_t signature_size = 2 * scalar_size;

enum class SignedData { digest, sha256_message };

extern const Pipeline ecdsa_digest_pipeline;
extern const Pipeline ecdsa_sha256_pipeline;
extern const Pipeline ecdsa_tabled_pipeline;

// The inputs are the public key (compressed or not), the data and the signature.
class EcdsaVerify final : public Operation {
public:
    // `usual_key` saves OpenSSL from decoding that key again for items that carry it.
    explicit EcdsaVerify(SignedData data, std::shared_ptr<const EcKey> usual_key = nullptr)
        : data_(data), usual_key_(std::move(usual_key)) {}

    Admission admit(const Inputs& inputs) const override;
    std::shared_ptr<Worker> worker() const override;
    const Pipeline* pipeline() const override;
    const void* identity() const override { return pipeline(); }

private:
    SignedData data_;
    std::shared_ptr<const EcKey> usual_key_;
};

// The same on a digest, with what make_key_table gave for the key. No caller's own table ever comes here.
class TabledVerify final : public Operation {
public:
    Admission admit(const Inputs& inputs) const override;
    std::shared_ptr<Worker> worker() const override;
    const Pipeline* pipeline() const override { return &ecdsa_tabled_pipeline; }
};

} // namespace clhsm::host

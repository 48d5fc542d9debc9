// Verifying Falcon-512's signatures, as its specification of round 3 has them. FIPS 206 may differ.
#pragma once

#include "host/core/operation.h"
#include "host/lattice/post_quantum_key.h"

namespace clhsm::host {

extern const Pipeline falcon_pipeline;

// The inputs are the signature, with or without its padding, and the message.
class FalconVerify final : public Operation {
public:
    explicit FalconVerify(PostQuantumKey::Pointer key, Reach reach = Reach::batches)
        : key_(std::move(key)), reach_(reach) {}

    std::span<const Column> columns() const override { return falcon_pipeline.columns; }
    Admission admit(const Inputs& inputs) const override;
    std::shared_ptr<Worker> worker() const override;
    const Pipeline* pipeline() const override { return reach_ == Reach::batches ? &falcon_pipeline : nullptr; }
    Secret kernel_key() const override { return to_secret(key_->expanded()); }
    const void* identity() const override { return pipeline() != nullptr ? key_.get() : nullptr; }

private:
    PostQuantumKey::Pointer key_;
    Reach reach_;
};

} // namespace clhsm::host

// Verifying Falcon-512's signatures, as its specification of round 3 has them. FIPS 206 may differ.
#pragma once

#include "host/lattice/post_quantum_operation.h"

namespace clhsm::host {

extern const Pipeline falcon_pipeline;

// The inputs are the signature, with or without its padding, and the message.
class FalconVerify final : public PostQuantumOperation {
public:
    explicit FalconVerify(PostQuantumKey::Pointer key, Reach reach = Reach::batches)
        : PostQuantumOperation(falcon_pipeline, std::move(key), reach) {}

    Admission admit(const Inputs& inputs) const override;
    std::shared_ptr<Worker> worker() const override;
    Secret kernel_key() const override { return to_secret(key_->expanded()); }
};

} // namespace clhsm::host

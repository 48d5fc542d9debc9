// SLH-DSA's internal algorithms (FIPS 205 section 9). The inputs are as for ML-DSA.
#pragma once

#include "host/lattice/post_quantum_operation.h"

namespace clhsm::host {

// Through OpenSSL 3.5 or later. That draws the randomness, so the first input of signing only says whether it should:
// it is empty if not.
class SlhDsa final : public Operation {
public:
    SlhDsa(bool signs, PostQuantumKey::Pointer key) : signs_(signs), key_(std::move(key)) {}

    std::span<const Column> columns() const override {
        static constexpr std::array<Column, 3> signing{{{.random_size = 32}}};
        return signs_ ? signing : public_columns<3>;
    }
    Admission admit(const Inputs& inputs) const override;
    std::shared_ptr<Worker> worker() const override;

private:
    bool signs_;
    PostQuantumKey::Pointer key_;
};

// These two are for the sets that have kernels, and need no more of OpenSSL than SHA-256.
const Pipeline& slh_dsa_pipeline(const ParameterSet& set);

class SlhDsaVerify final : public PostQuantumOperation {
public:
    explicit SlhDsaVerify(const PostQuantumKey::Pointer& key, Reach reach = Reach::batches)
        : PostQuantumOperation(slh_dsa_pipeline(key->set()), key, reach) {}

    Admission admit(const Inputs& inputs) const override;
    std::shared_ptr<Worker> worker() const override;
    Secret kernel_key() const override;
};

} // namespace clhsm::host

// SLH-DSA's internal algorithms (FIPS 205 section 9), through OpenSSL 3.5 or later. The inputs are as for ML-DSA, but
// OpenSSL draws the randomness, so the first input of signing only says whether it should: it is empty if not.
#pragma once

#include "host/core/operation.h"
#include "host/lattice/post_quantum_key.h"

namespace clhsm::host {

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

} // namespace clhsm::host

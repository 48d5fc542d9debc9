// The quantum-safe SUCIs of docs/guides/post-quantum.md. The key, of ML-KEM-1024 or X-Wing, gives the scheme.
#pragma once

#include "host/lattice/pipelines.h"
#include "host/lattice/post_quantum_key.h"

namespace clhsm::host {

inline bool has_suci_scheme(const ParameterSet& set) {
    return &set == &x_wing || &set == &parameter_sets[CLHSM_MLKEM_1024];
}

class KemSuciDecrypt final : public Operation {
public:
    explicit KemSuciDecrypt(PostQuantumKey::Pointer key);

    Admission admit(const Inputs& inputs) const override;
    std::shared_ptr<Worker> worker() const override;
    const Pipeline* pipeline() const override { return &pipeline_; }
    Secret kernel_key() const override { return to_secret(key_->expanded()); }
    const void* identity() const override { return key_.get(); }

private:
    PostQuantumKey::Pointer key_;
    const Pipeline& pipeline_;
};

// The inputs are the plaintext and 64 random bytes: ML-KEM's m, and then X-Wing's ephemeral key.
class KemSuciEncrypt final : public Operation {
public:
    static constexpr std::size_t random_size = 64;

    explicit KemSuciEncrypt(PostQuantumKey::Pointer key) : key_(std::move(key)) {}

    std::span<const Column> columns() const override {
        static constexpr std::array<Column, 2> both{{{.is_secret = true}, {true, random_size}}};
        return both;
    }
    Admission admit(const Inputs& inputs) const override;
    std::shared_ptr<Worker> worker() const override;

private:
    PostQuantumKey::Pointer key_;
};

} // namespace clhsm::host

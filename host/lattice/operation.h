// ML-KEM and ML-DSA as the standards' internal algorithms. LatticeJob lists each one's inputs and output.
#pragma once

#include "host/lattice/pipelines.h"
#include "host/lattice/post_quantum_key.h"

namespace clhsm::host {

class LatticeOperation final : public Operation {
public:
    // Throws std::invalid_argument if the key does not suit the job.
    LatticeOperation(LatticeJob job, PostQuantumKey::Pointer key, Reach reach = Reach::batches);
    // Generates keys.
    explicit LatticeOperation(const ParameterSet& set);

    std::span<const Column> columns() const override { return pipeline_.columns; }
    Admission admit(const Inputs& inputs) const override;
    std::shared_ptr<Worker> worker() const override;
    const Pipeline* pipeline() const override { return reach_ == Reach::batches ? &pipeline_ : nullptr; }
    Secret kernel_key() const override;
    const void* identity() const override { return pipeline() != nullptr ? key_.get() : nullptr; }

private:
    LatticeJob job_;
    const ParameterSet& set_;
    const Pipeline& pipeline_;
    PostQuantumKey::Pointer key_;
    Reach reach_ = Reach::batches;
};

} // namespace clhsm::host

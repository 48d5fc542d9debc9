// ML-KEM and ML-DSA as the standards' internal algorithms. LatticeJob lists each one's inputs and output.
#pragma once

#include "host/lattice/pipelines.h"
#include "host/lattice/post_quantum_operation.h"

namespace clhsm::host {

class LatticeOperation final : public PostQuantumOperation {
public:
    // Throws std::invalid_argument if the key does not suit the job.
    LatticeOperation(LatticeJob job, const PostQuantumKey::Pointer& key, Reach reach = Reach::batches);
    // Generates keys.
    explicit LatticeOperation(const ParameterSet& set);

    Admission admit(const Inputs& inputs) const override;
    std::shared_ptr<Worker> worker() const override;
    Secret kernel_key() const override;

private:
    LatticeJob job_;
};

} // namespace clhsm::host

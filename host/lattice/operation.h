// ML-KEM and ML-DSA as the standards' internal algorithms. LatticeJob lists each one's inputs and output.
#pragma once

#include "host/lattice/pipelines.h"
#include "host/lattice/post_quantum_key.h"

namespace clhsm::host {

class LatticeOperation final : public Operation {
public:
    // Any length of message fits a lone item, but only `max_item_bytes` fit a chunk.
    enum class Reach { batches, long_messages };

    // Throws std::invalid_argument if the key does not suit the job.
    LatticeOperation(LatticeJob job, PostQuantumKey::Pointer key, Reach reach = Reach::batches);
    // Generates keys.
    explicit LatticeOperation(const ParameterSet& set);

    std::size_t input_count() const override { return set_.signs() && key_ ? 3 : 1; }
    Admission admit(const Inputs& inputs) const override;
    std::shared_ptr<Worker> worker() const override;
    const Pipeline* pipeline() const override { return reach_ == Reach::batches ? &pipeline_ : nullptr; }
    Secret kernel_key() const override;
    bool has_secret_input() const override { return job_ != LatticeJob::decapsulate && job_ != LatticeJob::verify; }
    // Gathering would copy the place of a random input, and not draw it.
    const void* identity() const override { return has_secret_input() || pipeline() == nullptr ? nullptr : key_.get(); }

private:
    LatticeJob job_;
    const ParameterSet& set_;
    const Pipeline& pipeline_;
    PostQuantumKey::Pointer key_;
    Reach reach_ = Reach::batches;
};

} // namespace clhsm::host

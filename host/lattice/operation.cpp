#include "host/lattice/operation.h"

#include "host/lattice/lone_item.h"

namespace clhsm::host {

LatticeOperation::LatticeOperation(LatticeJob job, const PostQuantumKey::Pointer& key, Reach reach)
    : PostQuantumOperation(lattice_pipeline(key->set(), job), key, reach), job_(job) {
    const bool needs_private = job == LatticeJob::decapsulate || job == LatticeJob::sign;
    if (job == LatticeJob::generate || job == LatticeJob::open_suci || (needs_private && key_->private_value().empty()))
        throw std::invalid_argument("that key does not suit that operation");
}

LatticeOperation::LatticeOperation(const ParameterSet& set)
    : PostQuantumOperation(lattice_pipeline(set, LatticeJob::generate), nullptr, Reach::batches),
      job_(LatticeJob::generate) {}

Admission LatticeOperation::admit(const Inputs& inputs) const {
    if (std::max(inputs[1].size(), inputs[2].size()) > longest_message()) return {Status::bad_length};
    if (reach_ == Reach::given_mu && inputs[2].size() != 64) return {Status::bad_length};
    if (inputs[0].size() == pipeline_.columns[0].usual_size) return {Status::ok, pipeline_.usual_output_size};
    return {job_ == LatticeJob::verify ? Status::bad_signature_length : Status::bad_length};
}

std::shared_ptr<Worker> LatticeOperation::worker() const {
    return std::make_shared<KernelWorker>(pipeline_, key_ ? key_->expanded() : ByteView(),
                                          reach_ == Reach::given_mu ? CLHSM_MU_IS_GIVEN : 0);
}

Secret LatticeOperation::kernel_key() const {
    const ByteView all = key_ ? key_->expanded() : ByteView();
    return to_secret(all.first(std::min(all.size(), pipeline_.key_size)));
}

} // namespace clhsm::host

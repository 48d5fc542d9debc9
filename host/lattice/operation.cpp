#include "host/lattice/operation.h"

#include "host/crypto/cipher.h"
#include "host/lattice/lone_item.h"

namespace clhsm::host {

LatticeOperation::LatticeOperation(LatticeJob job, PostQuantumKey::Pointer key, Reach reach)
    : job_(job), set_(key->set()), pipeline_(lattice_pipeline(set_, job)), key_(std::move(key)), reach_(reach) {
    const bool needs_private = job == LatticeJob::decapsulate || job == LatticeJob::sign;
    if (job == LatticeJob::generate || job == LatticeJob::open_suci || (needs_private && key_->private_value().empty()))
        throw std::invalid_argument("that key does not suit that operation");
}

LatticeOperation::LatticeOperation(const ParameterSet& set)
    : job_(LatticeJob::generate), set_(set), pipeline_(lattice_pipeline(set, job_)) {}

Admission LatticeOperation::admit(const Inputs& inputs) const {
    const std::size_t longest = reach_ == Reach::batches ? max_item_bytes : max_held_size;
    if (std::max(inputs[1].size(), inputs[2].size()) > longest) return {Status::bad_length};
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

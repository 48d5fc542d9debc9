#include "host/kernels/hash_based.h"
#include "host/operations/slh_dsa.h"
#include "host/operations/slh_dsa_examples.h"

namespace clhsm::host {
namespace {

class SlhDsaVerifier final : public Worker {
public:
    explicit SlhDsaVerifier(const PostQuantumKey& key)
        : root_(key.public_value().last(SlhDsaHashes::n)),
          hashes_(key.set(), key.public_value().first(SlhDsaHashes::n)) {}

    Status process(const Inputs& inputs, ByteSpan& /*output*/) override {
        const Bytes digest = hashes_.digest(inputs[0].first(SlhDsaHashes::n), root_, inputs[1], inputs[2]);
        return same_bytes(hashes_.root_of(hashes_.shape().layers, digest, inputs[0]), root_) ? Status::ok
                                                                                             : Status::bad_signature;
    }

private:
    ByteView root_;
    SlhDsaHashes hashes_;
};

template <std::uint32_t variant>
constexpr std::array<Stage, 2> slh_dsa_stages{
    {{&kernels::slh_dsa_message}, {&kernels::slh_dsa_verify, false, variant}}};

template <std::size_t signature_size>
constexpr std::array<Column, 3> slh_dsa_columns{{{.usual_size = signature_size}, {}, {.usual_size = 256}}};

constexpr Pipeline verifying(std::string_view name, std::span<const Stage> stages, std::span<const Column> columns,
                             Seconds time) {
    // Its items' bytes are copied at about two gigabytes a second.
    const Seconds packing(0.5e-9 * static_cast<double>(columns[0].usual_size));
    return {.name = name,
            .stages = stages,
            .columns = columns,
            .usual_output_size = 0,
            .public_key_size = Pipeline::whole_key,
            .tile_rows = CLHSM_SLH_DSA_ROWS,
            .costs = {.openssl_time = time, .packing_time = packing},
            .known = slh_dsa_known_answers,
            .fresh = fresh_slh_dsa_examples};
}

constexpr Pipeline small_pipeline = verifying("slhdsa128s-verify", slh_dsa_stages<CLHSM_SLH_DSA_128S>,
                                              slh_dsa_columns<slh_dsa_128s.result_size>, Seconds(500e-6));
constexpr Pipeline fast_pipeline = verifying("slhdsa128f-verify", slh_dsa_stages<CLHSM_SLH_DSA_128F>,
                                             slh_dsa_columns<slh_dsa_128f.result_size>, Seconds(1500e-6));

} // namespace

const Pipeline& slh_dsa_pipeline(const ParameterSet& set) {
    if (!has_slh_dsa_kernels(set)) throw std::invalid_argument(std::string(set.name) + " has no kernels");
    return &set == &slh_dsa_128s ? small_pipeline : fast_pipeline;
}

Admission SlhDsaVerify::admit(const Inputs& inputs) const {
    if (std::max(inputs[1].size(), inputs[2].size()) > longest_message()) return {Status::bad_length};
    return {inputs[0].size() == key_->set().result_size ? Status::ok : Status::bad_signature_length};
}

std::shared_ptr<Worker> SlhDsaVerify::worker() const { return std::make_shared<SlhDsaVerifier>(*key_); }

Secret SlhDsaVerify::kernel_key() const {
    Secret words = to_secret(key_->public_value());
    for (auto word = words.begin(); word != words.end(); word += 4) std::reverse(word, word + 4);
    return words;
}

} // namespace clhsm::host

#include "host/lattice/pipelines.h"

#include "host/kernels/curves.h"
#include "host/kernels/lattice.h"
#include "host/lattice/examples.h"
#include "host/lattice/factors.h"
#include "support/handles.h"

#include <deque>

namespace clhsm::host {
namespace {

using namespace kernels;

// What its items need beyond their stages.
struct Needs {
    std::size_t tile_rows;
    std::size_t key_size;
    std::vector<Column> columns;
};

Column public_input(std::size_t size) { return {.usual_size = size}; }
Column secret_input(std::size_t size) { return {.is_secret = true, .usual_size = size}; }
constexpr Column random_input{.is_secret = true, .random_size = 32, .usual_size = 32};

class LatticeTable {
public:
    LatticeTable() {
        for (const ParameterSet& set : parameter_sets) {
            if (set.kind == PostQuantum::ml_kem) add_kem(set);
            if (set.kind == PostQuantum::ml_dsa) add_signature(set);
        }
        const ParameterSet& largest = parameter_sets[CLHSM_MLKEM_1024];
        const std::uint32_t hybrid = CLHSM_FOR_SUCI + x_wing.lattice;
        const auto point_at = static_cast<std::uint32_t>(x_wing.result_size - 32);
        add_suci(largest, "suci-mlkem1024", 45e-6,
                 staged({&mlkem_decapsulate, &suci_kem_open}, CLHSM_FOR_SUCI + largest.lattice));
        add_suci(x_wing, "suci-xwing", 70e-6,
                 {{&mlkem_decapsulate, false, hybrid},
                  {&x25519_agree, false, point_at},
                  {&x25519_divide, true},
                  {&suci_kem_open, false, hybrid}});
    }

    std::vector<LatticePipeline> pipelines;

private:
    static std::vector<Stage> staged(std::initializer_list<const Kernel*> list, std::uint32_t variant) {
        std::vector<Stage> stages;
        for (const Kernel* kernel : list) stages.push_back({kernel, false, variant});
        return stages;
    }

    static std::size_t key_size(const ParameterSet& set, std::size_t secret_vectors) {
        const LatticeSet& lattice = lattice_of(set);
        return (CLHSM_KEY_MATRIX + std::size_t{256} * lattice.k * (lattice.l + 1 + secret_vectors)) *
               sizeof(std::uint32_t);
    }

    // ML-KEM-768 gives mlkem768.
    static std::string name_for(const ParameterSet& set, const char* job) {
        std::string name;
        for (const char c : std::string_view(set.name)) name.append(c == '-' ? 0 : 1, static_cast<char>(c | 0x20));
        return name + job;
    }

    void add(const ParameterSet& set, LatticeJob job, std::string name, double seconds, std::vector<Stage> stages,
             std::size_t output_size, Needs needs) {
        Pipeline pipeline{.name = names_.emplace_back(std::move(name)),
                          .stages = stages_.emplace_back(std::move(stages)),
                          .columns = columns_.emplace_back(std::move(needs.columns)),
                          .usual_output_size = output_size,
                          .key_size = needs.key_size,
                          .public_key_size = job == LatticeJob::verify ? Pipeline::whole_key : 0,
                          .tile_rows = needs.tile_rows,
                          .table = set.signs() ? mldsa_factors : mlkem_factors,
                          .worker_runs_kernels = true,
                          .costs = {.openssl_time = Seconds(seconds)},
                          .known = lattice_known_answers,
                          .fresh = fresh_lattice_examples};
        // Its items' bytes are copied at about two gigabytes a second.
        pipeline.costs.packing_time += Seconds(0.5e-9 * static_cast<double>(pipeline.usual_item_size()));
        pipelines.push_back({pipeline, &set, job});
    }

    void add_kem(const ParameterSet& set) {
        const double time = 10e-6 * lattice_of(set).k;
        add(set, LatticeJob::generate, name_for(set, "-keygen"), 1.5 * time,
            staged({&mlkem_seeds, &lattice_matrix, &mlkem_keygen}, set.lattice), set.public_size + set.private_size,
            {CLHSM_MLKEM_KEYGEN_ROWS, 0, {secret_input(set.seed_size)}});
        add(set, LatticeJob::encapsulate, name_for(set, "-encaps"), time / 2, staged({&mlkem_encapsulate}, set.lattice),
            set.result_size + shared_secret_size, {CLHSM_MLKEM_ROWS, key_size(set, 1), {random_input}});
        add(set, LatticeJob::decapsulate, name_for(set, "-decaps"), time, staged({&mlkem_decapsulate}, set.lattice),
            shared_secret_size, {CLHSM_MLKEM_ROWS, key_size(set, 1), {public_input(set.result_size)}});
    }

    void add_signature(const ParameterSet& set) {
        constexpr std::size_t usual_message = 256;
        const double time = 8e-6 * lattice_of(set).k;
        add(set, LatticeJob::generate, name_for(set, "-keygen"), 4 * time,
            staged({&mldsa_seeds, &mldsa_secrets, &lattice_matrix, &mldsa_keygen}, set.lattice),
            set.public_size + set.private_size, {CLHSM_MLDSA_KEYGEN_ROWS, 0, {secret_input(set.seed_size)}});
        std::vector<Stage> signing = staged(
            {&mldsa_message, &mldsa_assign, &mldsa_commit, &mldsa_challenge, &mldsa_respond, &mldsa_emit}, set.lattice);
        for (Stage& stage : std::span(signing).subspan(1)) stage.repeats = true;
        add(set, LatticeJob::sign, name_for(set, "-sign"), 4 * time, std::move(signing), set.result_size,
            {CLHSM_MLDSA_SIGN_ROWS, key_size(set, 2), {random_input, {}, public_input(usual_message)}});
        add(set, LatticeJob::verify, name_for(set, "-verify"), time,
            staged({&mldsa_message, &mldsa_verify}, set.lattice), 0,
            {CLHSM_MLDSA_VERIFY_ROWS,
             key_size(set, 0),
             {public_input(set.result_size), {}, public_input(usual_message)}});
    }

    void add_suci(const ParameterSet& set, const char* name, double seconds, std::vector<Stage> stages) {
        add(set, LatticeJob::open_suci, name, seconds, std::move(stages), 32,
            {CLHSM_MLKEM_ROWS, key_size(set, 1), {public_input(set.result_size + 32 + CLHSM_KEM_SUCI_TAG_BYTES)}});
    }

    std::deque<std::string> names_;
    std::deque<std::vector<Stage>> stages_;
    std::deque<std::vector<Column>> columns_;
};

} // namespace

std::span<const LatticePipeline> lattice_pipelines() {
    static const Immortal<LatticeTable> table;
    return table->pipelines;
}

const Pipeline& lattice_pipeline(const ParameterSet& set, LatticeJob job) {
    for (const LatticePipeline& pipeline : lattice_pipelines()) {
        if (pipeline.set == &set && pipeline.job == job) return pipeline;
    }
    throw std::invalid_argument(std::string(set.name) + " has no such operation");
}

} // namespace clhsm::host

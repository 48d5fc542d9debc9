// Run under Valgrind. It marks secrets as undefined, so that memcheck reports every branch or address that depends on
// one. It runs the native kernels that take a key, and the host's own code that computes on one. A planted leak shows,
// for each, that the marks reach the result and that the check can fail.
#include "host/backends/native_backend.h"
#include "host/core/example_batch.h"
#include "host/kernels/lattice.h"
#include "host/kernels/packets.h"
#include "host/lattice/key_material.h"
#include "host/lattice/post_quantum_key.h"
#include "host/operations/authentication.h"
#include "host/operations/suci.h"
#include "host/packets/host_kernels.h"
#include "host/packets/short_aes.h"
#include "opencl/base/contract.h"
#include "opencl/lattice/mldsa_layout.h"
#include "support/text.h"
#include "tests/opencl/side_channels/coverage.h"

#include <valgrind/memcheck.h>

#include <deque>
#include <iostream>

namespace {

using namespace clhsm;
using namespace clhsm::host;

ByteView hide(ByteView secret) {
    VALGRIND_MAKE_MEM_UNDEFINED(secret.data(), secret.size());
    return secret;
}

// A last stage that publishes what the caller is meant to learn: the verdicts and the plaintexts.
template <bool leaks>
void publish(const std::uint32_t* places, const std::uint8_t* /*input*/, std::uint32_t* verdicts, std::uint8_t* output,
             void* /*scratch*/, const std::uint32_t* /*key*/, const std::uint32_t* /*table*/, std::uint32_t count,
             std::uint32_t columns, std::uint32_t /*workers*/, std::uint32_t /*variant*/) {
    // The output comes from the key through every stage, so this also shows that the marks get that far.
    if (leaks && output[places[1] / 2] == 0x42) std::cerr << "a planted branch\n";
    const std::uint32_t* last = places + 2 * std::size_t{columns + 1} * (count - 1);
    VALGRIND_MAKE_MEM_DEFINED(verdicts, count * sizeof *verdicts);
    VALGRIND_MAKE_MEM_DEFINED(output, last[0] + last[1]);
}

// A stage that publishes some rows of each tile. Its variant is the number of lanes.
template <std::size_t tile_rows, std::size_t first, std::size_t rows>
void publish_rows(const std::uint32_t* /*places*/, const std::uint8_t* /*input*/, std::uint32_t* /*verdicts*/,
                  std::uint8_t* /*output*/, void* scratch, const std::uint32_t* /*key*/, const std::uint32_t* /*table*/,
                  std::uint32_t count, std::uint32_t /*columns*/, std::uint32_t /*workers*/, std::uint32_t lanes) {
    const auto* shared = static_cast<const std::uint32_t*>(scratch);
    const std::uint32_t* accepted = shared + std::size_t{ROW_SLOT_ACCEPTED} * CLHSM_ROW_ALIGNMENT;
    constexpr bool are_hints = tile_rows == CLHSM_MLDSA_SIGN_ROWS && first == SIGN_HINTS;
    if (are_hints) VALGRIND_MAKE_MEM_DEFINED(accepted, lanes * sizeof *accepted);
    for (std::size_t item = 0; item < (tile_rows == CLHSM_MLDSA_SIGN_ROWS ? lanes : round_up(count, lanes)); item++) {
        const std::uint32_t* tile = shared + std::size_t{CLHSM_SCRATCH_ROWS} * CLHSM_ROW_ALIGNMENT +
                                    item / lanes * lanes * tile_rows + item % lanes;
        for (std::size_t row = first; row < first + rows && (!are_hints || accepted[item] != 0); row++)
            VALGRIND_MAKE_MEM_DEFINED(tile + row * lanes, sizeof *tile);
    }
}

// All that the lattice kernels may show, by the kernel that makes it: the matrix's seed, which half bytes a key passes
// over, an attempt's challenge, whether it is accepted, and then its hints.
constexpr auto lattice_publishers = std::to_array<std::pair<std::string_view, NativeFunction*>>({
    {"mlkem_seeds", publish_rows<CLHSM_MLKEM_KEYGEN_ROWS, CLHSM_KEY_RHO, 8>},
    {"mldsa_seeds", publish_rows<CLHSM_MLDSA_KEYGEN_ROWS, CLHSM_KEY_RHO, 8>},
    {"mldsa_seeds", publish_rows<CLHSM_MLDSA_KEYGEN_ROWS, KEYGEN_USED, KEYGEN_WORK - KEYGEN_USED>},
    {"mldsa_commit", publish_rows<CLHSM_MLDSA_SIGN_ROWS, SIGN_CHALLENGE_SEED, 16>},
    {"mldsa_respond", publish_rows<CLHSM_MLDSA_SIGN_ROWS, SIGN_HINTS, 64>},
});

class Watched final : public Operation {
public:
    Watched(const Operation& real, NativeTarget target, NativeFunction* last_stage)
        : real_(real), pipeline_(*real.pipeline()) {
        const auto add = [&](NativeFunction* function, const Stage& after) {
            const NativeBuild& build = builds_.emplace_back(NativeBuild{target, 1, function});
            stages_.push_back({&kernels_.emplace_back(Kernel{"publish", "", {&build, 1}}), false,
                               after.kernel->build_for(target).lanes, after.repeats});
        };
        for (const Stage& stage : pipeline_.stages) {
            stages_.push_back(stage);
            for (const auto& [name, function] : lattice_publishers) {
                if (name == stage.kernel->name) add(function, stage);
            }
        }
        add(last_stage, pipeline_.stages.back());
        pipeline_.stages = stages_;
    }

    Admission admit(const Inputs& inputs) const override { return real_.admit(inputs); }
    std::shared_ptr<Worker> worker() const override { return nullptr; }
    const Pipeline* pipeline() const override { return &pipeline_; }

    Secret kernel_key() const override {
        Secret key = real_.kernel_key();
        // What a kernel unwraps with it, such as a subscriber's key, is thus marked too.
        hide(ByteView(key).subspan(std::min(pipeline_.public_key_size, key.size())));
        return key;
    }

private:
    const Operation& real_;
    std::deque<NativeBuild> builds_;
    std::deque<Kernel> kernels_;
    std::vector<Stage> stages_;
    Pipeline pipeline_;
};

unsigned reports_from(const KnownAnswers& answers, const NativeBuild& build, NativeFunction* last_stage) {
    const Watched operation(*answers.operation, build.target, last_stage);
    const ExampleBatch batch(operation, answers.examples, operation.pipeline()->is_bulky() ? 5 : 11);
    for (std::size_t column = 0; column < operation.columns().size(); column++) {
        if (operation.columns()[column].is_secret) hide(batch.batch().inputs.at(column).slots.buffer);
    }
    ThreadPool pool;
    const unsigned before = VALGRIND_COUNT_ERRORS;
    NativeBackend({.form = build.target.form, .lanes = build.lanes, .threads = 1}, pool).run_untested(batch.batch());
    if (!batch.first_fault().empty()) throw std::runtime_error(batch.first_fault());
    return VALGRIND_COUNT_ERRORS - before;
}

Secret through(const std::unique_ptr<AkaFunctions>& functions, std::size_t operator_key_size) {
    Secret results(72);
    const ByteSpan all = results;
    functions->start(hide(Bytes(16)), hide(Bytes(operator_key_size)), false, Bytes(rand_size));
    functions->session(all.first(8), all.subspan(8, 16), all.subspan(24, 16), all.subspan(40, 6));
    functions->resynchronisation_mask(Bytes(8), all.subspan(46, 6));
    for (const bool resynchronises : {false, true}) functions->mac(Bytes(8), resynchronises, all.last(8));
    return results;
}

Secret suci_key_for(const Pipeline& pipeline) {
    const KnownAnswers answers = pipeline.known_answers();
    hide(dynamic_cast<const SuciDecrypt&>(*answers.operation).key().private_value());
    return answers.operation->kernel_key();
}

template <std::size_t set>
Secret expanded_key() {
    const auto key = PostQuantumKey::generate(parameter_sets[set]);
    const Secret words = expand_lattice_key(key->set(), key->public_value(), hide(key->private_value()));
    return {words[words.size() - 4]};
}

// The last byte of each one's result depends on a secret.
const std::vector<std::pair<const char*, Secret (*)()>>& host_functions() {
    static const std::vector<std::pair<const char*, Secret (*)()>> all{
        {"Milenage", [] { return through(make_milenage(hide(standard_milenage_constants())), 16); }},
        {"TUAK", [] { return through(make_tuak(2), 32); }},
        {"MILENAGE-256", [] { return through(make_milenage_256(hide(standard_milenage_256_constants()), true), 32); }},
        {"the AES key schedule",
         [] {
             return Authenticate(
                        {.storage_key = to_secret(hide(Bytes(32))), .operator_key = to_secret(hide(Bytes(16)))})
                 .kernel_key();
         }},
        {"profile A's scalar", [] { return suci_key_for(suci_a_pipeline); }},
        {"profile B's scalar", [] { return suci_key_for(suci_b_pipeline); }},
        {"expanding an ML-KEM key", expanded_key<CLHSM_MLKEM_768>},
        {"expanding an ML-DSA key", expanded_key<CLHSM_MLDSA_65>},
        {"reading hex", [] { return Secret{static_cast<std::uint8_t>(hex_digit(text_of(hide(Bytes{'c'})).front()))}; }},
    };
    return all;
}

// From the key's expansion on, with the data secret too, and lanes of unequal lengths.
Secret packets_through(PacketImplementation& implementation, Algorithm algorithm) {
    const PacketKey key(algorithm, hide(Bytes(facts_of(algorithm).key_size)));
    const Bytes data(1100);
    constexpr std::size_t count = 19;
    Secret results(count * data.size());
    std::vector<Work> works;
    for (std::uint32_t i = 0; i < count; i++)
        works.push_back(
            {hide(data).data(), &results[i * data.size()], &key, is_ecb(algorithm) ? 64 + 448 * i : 9 + 451 * i, {}});
    implementation.run(algorithm, works);
    results.resize(1);
    return results;
}

bool report(const std::string& what, unsigned real, unsigned planted) {
    std::cout << what << ": " << real << " leaks, and " << planted << " with one planted\n";
    return real == 0 && planted > 0;
}

bool has_no_leak(const std::string& what, const std::function<Secret()>& function) {
    const unsigned before = VALGRIND_COUNT_ERRORS;
    const Secret result = function();
    const unsigned after = VALGRIND_COUNT_ERRORS;
    if (result.back() == 0x42) std::cerr << "a planted branch\n";
    return report(what, after - before, VALGRIND_COUNT_ERRORS - after);
}

bool packets_have_no_leak(test::Coverage& coverage) {
    std::vector<std::unique_ptr<PacketImplementation>> implementations;
    implementations.push_back(make_host_kernels(InstructionSet::baseline));
    implementations.push_back(make_host_kernels(best_instructions()));
    implementations.push_back(make_openssl_aes());
    if (auto instructions = make_short_aes()) implementations.push_back(std::move(instructions));
    if (auto library = make_ipsec_mb()) implementations.push_back(std::move(library));
    bool passed = true;
    for (const auto& implementation : implementations) {
        for (std::size_t number = 0; number < algorithm_count; number++) {
            const auto algorithm = static_cast<Algorithm>(number);
            if (is_null(algorithm) || !implementation->takes(algorithm, 8)) continue;
            coverage.add(*facts_of(algorithm).kernel);
            if (algorithm == Algorithm::kuznyechik) coverage.add(kernels::kuznyechik_keys);
            passed &= has_no_leak(std::string(facts_of(algorithm).name) + " in " + implementation->name(),
                                  [&] { return packets_through(*implementation, algorithm); });
        }
    }
    return passed;
}

} // namespace

int main() try {
    test::Coverage coverage;
    bool passed = packets_have_no_leak(coverage);
    for (const Pipeline* pipeline : all_pipelines()) {
        if (pipeline->format != ChunkFormat::columns || !pipeline->has_secrets()) continue;
        coverage.add(*pipeline);
        const KnownAnswers answers = pipeline->known_answers();
        for (const NativeBuild& build : runnable_native_builds()) {
            passed &= report(std::string(pipeline->name) + ' ' + Tuning{build.target.form, build.lanes}.text(),
                             reports_from(answers, build, publish<false>), reports_from(answers, build, publish<true>));
        }
    }
    for (const auto& [name, function] : host_functions()) passed &= has_no_leak(name, function);
    coverage.add(kernels::mldsa_transform); // which expanding an ML-DSA key runs
    return coverage.is_complete({"READS_NO_SECRET"}) && passed ? 0 : 1;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}

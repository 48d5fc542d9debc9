// Run under Valgrind. It marks secrets as undefined, so that memcheck reports every branch or address that depends on
// one. It runs the native kernels that take a key, and the host's own code that computes on one. A planted leak shows,
// for each, that the marks reach the result and that the check can fail.
#include "host/backends/native_backend.h"
#include "host/example_batch.h"
#include "host/operations/pipelines.h"
#include "host/packets/host_kernels.h"
#include "opencl/base/contract.h"
#include "support/text.h"

#include <valgrind/memcheck.h>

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
    if (leaks && output[0] == 0x42) std::cerr << "a planted branch\n";
    const std::uint32_t* last = places + 2 * std::size_t{columns + 1} * (count - 1);
    VALGRIND_MAKE_MEM_DEFINED(verdicts, count * sizeof *verdicts);
    VALGRIND_MAKE_MEM_DEFINED(output, last[0] + last[1]);
}

class Watched final : public Operation {
public:
    Watched(const Operation& real, NativeFunction* last_stage)
        : real_(real),
          builds_(real.pipeline()->stages.front().kernel->native.size(), {{}, {}, 0, last_stage}),
          stages_(real.pipeline()->stages.begin(), real.pipeline()->stages.end()),
          pipeline_(*real.pipeline()) {
        stages_.push_back({&kernel_});
        pipeline_.stages = stages_;
    }

    std::size_t input_count() const override { return real_.input_count(); }
    Admission admit(const Inputs& inputs) const override { return real_.admit(inputs); }
    std::shared_ptr<Worker> worker() const override { return nullptr; }
    const Pipeline* pipeline() const override { return &pipeline_; }

    Secret kernel_key() const override {
        Secret key = real_.kernel_key();
        // Subscribers' keys come out of the storage key, and so are marked too.
        const std::size_t public_size = real_.pipeline() == &milenage_pipeline ? 4 * CLHSM_MILENAGE_OP : 0;
        hide(ByteView(key).subspan(public_size));
        return key;
    }

private:
    const Operation& real_;
    std::vector<NativeBuild> builds_;
    Kernel kernel_{"publish", "", builds_};
    std::vector<Stage> stages_;
    Pipeline pipeline_;
};

unsigned reports_from(const Pipeline& pipeline, const NativeBuild& build, NativeFunction* last_stage) {
    const KnownAnswers answers = pipeline.known_answers();
    const Watched operation(*answers.operation, last_stage);
    const ExampleBatch batch(operation, answers.examples, 11);
    if (answers.operation->has_secret_input()) hide(batch.batch().inputs[0].slots.buffer);
    ThreadPool pool;
    const unsigned before = VALGRIND_COUNT_ERRORS;
    NativeBackend({.form = build.form, .lanes = build.lanes, .threads = 1}, pool).run(batch.batch());
    if (!batch.first_fault().empty()) throw std::runtime_error(batch.first_fault());
    return VALGRIND_COUNT_ERRORS - before;
}

Secret through(const std::unique_ptr<AkaFunctions>& functions, std::size_t operator_key_size) {
    Secret results(72);
    const ByteSpan all = results;
    functions->start(hide(Bytes(16)), hide(Bytes(operator_key_size)), false, Bytes(rand_size));
    functions->session(all.first(8), all.subspan(8, 16), all.subspan(24, 16), all.subspan(40, 6));
    functions->resynchronisation_mask(all.subspan(46, 6));
    for (const bool resynchronises : {false, true}) functions->mac(Bytes(8), resynchronises, all.last(8));
    return results;
}

Secret suci_key_for(const Pipeline& pipeline) {
    const KnownAnswers answers = pipeline.known_answers();
    hide(dynamic_cast<const SuciDecrypt&>(*answers.operation).key().private_value());
    return answers.operation->kernel_key();
}

// The last byte of each one's result depends on a secret.
const std::vector<std::pair<const char*, Secret (*)()>>& host_functions() {
    static const std::vector<std::pair<const char*, Secret (*)()>> all{
        {"Milenage", [] { return through(make_milenage(hide(standard_milenage_constants())), 16); }},
        {"TUAK", [] { return through(make_tuak(2), 32); }},
        {"the AES key schedule",
         [] {
             return Authenticate(
                        {.storage_key = to_secret(hide(Bytes(32))), .operator_key = to_secret(hide(Bytes(16)))})
                 .kernel_key();
         }},
        {"profile A's scalar", [] { return suci_key_for(suci_a_pipeline); }},
        {"profile B's scalar", [] { return suci_key_for(suci_b_pipeline); }},
        {"reading hex", [] { return Secret{static_cast<std::uint8_t>(hex_digit(text_of(hide(Bytes{'c'})).front()))}; }},
    };
    return all;
}

// From the key's expansion on, with the data secret too, and lanes of unequal lengths.
Secret packets_through(Computer& computer, Algorithm algorithm) {
    const PacketKey key(algorithm, hide(Bytes(facts_of(algorithm).key_size)));
    const Bytes data(1100);
    constexpr std::size_t count = 19;
    Secret results(count * data.size());
    std::vector<Work> works;
    for (std::uint32_t i = 0; i < count; i++)
        works.push_back(
            {hide(data).data(), &results[i * data.size()], &key, is_ecb(algorithm) ? 64 + 448 * i : 9 + 451 * i, {}});
    computer.run(algorithm, works);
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

bool packets_have_no_leak() {
    std::vector<std::unique_ptr<Computer>> computers;
    computers.push_back(make_host_kernels(InstructionSet::baseline));
    computers.push_back(make_host_kernels(best_instructions()));
    computers.push_back(make_openssl_aes());
    if (auto library = make_ipsec_mb()) computers.push_back(std::move(library));
    bool passed = true;
    for (const auto& computer : computers) {
        for (std::size_t number = 0; number < algorithm_count; number++) {
            const auto algorithm = static_cast<Algorithm>(number);
            if (is_null(algorithm) || !computer->takes(algorithm, 8)) continue;
            passed &= has_no_leak(std::string(facts_of(algorithm).name) + " in " + computer->name(),
                                  [&] { return packets_through(*computer, algorithm); });
        }
    }
    return passed;
}

} // namespace

int main() try {
    bool passed = packets_have_no_leak();
    for (const Pipeline* pipeline : staged_pipelines) {
        if (pipeline->known_answers().operation->kernel_key().empty()) continue;
        for (const std::size_t index : runnable_native_builds()) {
            const NativeBuild& build = native_build(index);
            passed &=
                report(std::string(pipeline->name) + ' ' + describe_configuration(build.form, build.lanes),
                       reports_from(*pipeline, build, publish<false>), reports_from(*pipeline, build, publish<true>));
        }
    }
    for (const auto& [name, function] : host_functions()) passed &= has_no_leak(name, function);
    return passed ? 0 : 1;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}

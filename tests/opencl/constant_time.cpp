// Run under Valgrind. It marks the private key as undefined, so that memcheck reports every branch or address that
// depends on it, and runs the native kernels that take one. A planted leak shows that the check can fail.
#include "host/backends/native_backend.h"
#include "host/example_batch.h"
#include "host/operations/pipelines.h"
#include "opencl/base/contract.h"

#include <valgrind/memcheck.h>

#include <iostream>

namespace {

using namespace clhsm;
using namespace clhsm::host;

// A last stage that publishes what the caller is meant to learn: the verdicts and the plaintexts.
template <bool leaks>
void publish(const std::uint32_t* places, const std::uint8_t* /*input*/, std::uint32_t* verdicts, std::uint8_t* output,
             void* /*scratch*/, const std::uint32_t* /*key*/, const std::uint32_t* /*table*/, std::uint32_t count,
             std::uint32_t columns, std::uint32_t /*workers*/) {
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
        VALGRIND_MAKE_MEM_UNDEFINED(&key.at(public_size), key.size() - public_size);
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
    ThreadPool pool;
    const unsigned before = VALGRIND_COUNT_ERRORS;
    NativeBackend({.form = build.form, .lanes = build.lanes, .threads = 1}, pool).run(batch.batch());
    if (!batch.first_fault().empty()) throw std::runtime_error(batch.first_fault());
    return VALGRIND_COUNT_ERRORS - before;
}

} // namespace

int main() try {
    bool passed = true;
    for (const std::size_t index : runnable_native_builds()) {
        const NativeBuild& build = native_build(index);
        for (const Pipeline* pipeline : {&suci_a_pipeline, &suci_b_pipeline, &milenage_pipeline}) {
            const unsigned real = reports_from(*pipeline, build, publish<false>);
            const unsigned planted = reports_from(*pipeline, build, publish<true>);
            std::cout << pipeline->name << ' ' << describe_configuration(build.form, build.lanes) << ": " << real
                      << " leaks, and " << planted << " with one planted\n";
            passed = passed && real == 0 && planted > 0;
        }
    }
    return passed ? 0 : 1;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}

// Checks the AVX-512 kernels, which Valgrind cannot run. Each runs twice: with zeros for all that it may not branch on,
// and with random bytes. Both runs must pass through the same instructions and the same addresses.
//
// A step takes microseconds, so this checks only the field form that the processor gets, or that CLHSM_TUNING names.
#include "host/core/chunk.h"
#include "host/core/example_batch.h"
#include "host/core/settings.h"
#include "host/crypto/library.h"
#include "host/kernels/packets.h"
#include "host/native/builds.h"
#include "host/packets/host_kernels.h"
#include "support/text.h"
#include "tests/opencl/side_channels/coverage.h"
#include "tests/opencl/side_channels/trace.h"
#include "tests/planted_traces.h"

namespace {

using namespace clhsm;
using namespace clhsm::host;
using test::Trace;

constexpr std::initializer_list<const char*> excuses{"READS_NO_SECRET", "SHOWS_REJECTIONS", "HOST_ONLY"};

void overwrite(ByteSpan secret, bool is_random) {
    std::ranges::fill(secret, 0);
    if (is_random) fill_random(secret);
}

bool are_same(const std::string& what, const std::pair<Trace, Trace>& traces) {
    const bool is_same = traces.first == traces.second && !traces.first.has_gather;
    std::cout << what << ": " << traces.first.instructions << " instructions, and the traces "
              << (is_same ? "agree" : "differ") << std::endl; // NOLINT(performance-avoid-endl): before the next fork
    return is_same;
}

// On a chunk of the pipeline's known answers.
bool has_one_trace(const Pipeline& pipeline, const Stage& stage, const NativeBuild& build, std::size_t count) {
    const KnownAnswers answers = pipeline.known_answers();
    const ExampleBatch examples(*answers.operation, answers.examples, count);
    const ChunkLayout layout(count, pipeline);
    const Handle<std::uint8_t, std::free> memory(
        static_cast<std::uint8_t*>(std::aligned_alloc(64, layout.block_size + layout.scratch_size)));
    Chunk::Destinations destinations;
    Chunk chunk(examples.batch(), layout, memory.get(), destinations);
    WholeSupply supply(count);
    chunk.fill(supply, count);
    const ByteSpan scratch(memory.get() + layout.block_size, layout.scratch_size);
    const std::size_t public_size = 4 * parse_number(stage.kernel->declared("PUBLIC_KEY_WORDS").value_or("0")).value();
    chunk.part<std::uint32_t>(layout.verdicts)[chunk.count()] = 1; // one slot is signing

    const std::uint32_t* table = pipeline.table != nullptr ? pipeline.table().data() : nullptr;
    const auto prepare = [&](bool is_random) {
        overwrite(ByteSpan(chunk.part(layout.key), layout.key.size).subspan(public_size), is_random);
        overwrite({chunk.part(layout.input), layout.input.size}, is_random);
        overwrite(scratch, is_random);
    };
    const auto run = [&] {
        build.function(chunk.part<std::uint32_t>(layout.places), chunk.part(layout.input),
                       chunk.part<std::uint32_t>(layout.verdicts), chunk.part(layout.output), scratch.data(),
                       chunk.part<std::uint32_t>(layout.key), table, chunk.count(), chunk.columns(), 1, stage.variant);
    };
    return are_same(std::string(stage.kernel->name) + ", " + std::string(name_of(build.target.form)) + ", " +
                        std::to_string(count) + " in the chunk",
                    test::trace_both(prepare, run));
}

bool has_one_trace(Algorithm algorithm) {
    const auto kernels = make_host_kernels(InstructionSet::avx512);
    Bytes value(facts_of(algorithm).key_size);
    Bytes data(256);
    std::optional<PacketKey> key;
    std::vector<Work> works;
    const auto prepare = [&](bool is_random) {
        fill_random(value); // in both copies, so that their heaps stay alike
        overwrite(value, is_random);
        overwrite(data, is_random);
        key.emplace(algorithm, value);
        for (const std::uint32_t bits : {64U, is_ecb(algorithm) ? 512U : 777U})
            works.push_back({data.data(), &data[128], &*key, bits, {}});
    };
    return are_same(std::string(facts_of(algorithm).name),
                    test::trace_both(prepare, [&] { kernels->run(algorithm, works); }));
}

bool is_excused(const Kernel& kernel) {
    return std::ranges::any_of(excuses, [&](const char* excuse) { return kernel.declared(excuse).has_value(); });
}

bool stages_have_no_leak(NativeTarget target, test::Coverage& coverage) {
    bool passed = true;
    std::set<NativeFunction*> seen;
    for (const Pipeline* pipeline : all_pipelines()) {
        if (pipeline->format != ChunkFormat::columns) continue;
        // From the last, since a kernel that runs twice does more the second time.
        for (const Stage& stage : std::vector(pipeline->stages.rbegin(), pipeline->stages.rend())) {
            if (is_excused(*stage.kernel)) continue;
            coverage.add(*stage.kernel);
            const NativeBuild& build = stage.kernel->build_for(target);
            if (!seen.insert(build.function).second) continue;
            passed &= has_one_trace(*pipeline, stage, build, 2);
            if (pipeline->spreads_lone_item && target.form == FieldForm::u52)
                passed &= has_one_trace(*pipeline, stage, build, 1);
        }
    }
    return passed;
}

} // namespace

int main() try {
    if (best_instructions() != InstructionSet::avx512) {
        std::cout << "SKIPPED: this processor has no AVX-512\n";
        return 0;
    }
    const FieldForm form =
        Settings::from_environment().tuning.form.value_or(runnable_native_builds().front().target.form);
    test::Coverage coverage;
    bool passed = stages_have_no_leak({InstructionSet::avx512, form}, coverage);
    for (std::size_t number = 0; number < algorithm_count; number++) {
        const auto algorithm = static_cast<Algorithm>(number);
        if (is_null(algorithm)) continue;
        coverage.add(*facts_of(algorithm).kernel);
        passed &= has_one_trace(algorithm);
    }
    std::cout << "With a planted leak:\n";
    for (const Kernel* planted : {&kernels::planted_branch, &kernels::planted_index})
        passed &= !has_one_trace(*all_pipelines().front(), {planted}, planted->build_for({InstructionSet::avx512}), 2);
    return coverage.is_complete(excuses) && passed ? 0 : 1;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}

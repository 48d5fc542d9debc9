#include "host/native/builds.h"

#include "host/error.h"
#include "host/kernels/curves.h"
#include "opencl/base/contract.h"
#include "support/bytes.h"

#include <array>

namespace clhsm::host {
namespace {

bool is_supported(NativeTarget target) {
    const InstructionSet instructions = target.instructions;
#ifdef __x86_64__
    if (target.form == FieldForm::u52 && !__builtin_cpu_supports("avx512ifma")) return false;
    if (instructions == InstructionSet::avx2) return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    if (instructions == InstructionSet::avx512) {
        return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
               __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw");
    }
#endif
    return instructions == InstructionSet::baseline;
}

} // namespace

std::vector<NativeBuild> runnable_native_builds() {
    std::vector<NativeBuild> runnable;
    for (const NativeBuild& build : kernels::field_speed.native) {
        if (is_supported(build.target)) runnable.push_back(build);
    }
    return runnable;
}

InstructionSet best_instructions() { return runnable_native_builds().front().target.instructions; }

std::string host_kernels_name(InstructionSet instructions) {
    constexpr std::array names{"baseline", "AVX2", "AVX-512"};
    return std::string("host kernels (") + names.at(static_cast<std::size_t>(instructions)) + ")";
}

void run_native_stages(std::span<const Stage> stages, NativeTarget target, const NativeArguments& chunk) {
    const auto run = [&](const Stage& stage) {
        const NativeBuild& native = stage.kernel->build_for(target);
        const std::uint32_t groups = (chunk.count + native.lanes - 1) / native.lanes;
        native.function(chunk.places, chunk.input, chunk.verdicts, chunk.output, chunk.scratch, chunk.key, chunk.table,
                        chunk.count, chunk.columns, stage.shares_inversion || stage.repeats ? 1 : groups,
                        stage.variant);
    };
    const auto repeating = std::find_if(stages.begin(), stages.end(), [](const Stage& stage) { return stage.repeats; });
    std::for_each(stages.begin(), repeating, run);
    const std::span verdicts(chunk.verdicts, repeating != stages.end() ? chunk.count : 0);
    for (std::size_t rounds = 0; std::count(verdicts.begin(), verdicts.end(), CLHSM_VERDICT_PENDING) != 0; rounds++) {
        if (rounds == most_rounds * chunk.count) throw DeviceError("the host's kernels do not finish an item");
        std::for_each(repeating, stages.end(), run);
    }
}

// cmake/Kernels.cmake limits their frames to half of this.
[[gnu::noinline]] void wipe_stack() {
    std::array<std::uint8_t, 65536> area; // NOLINT(cppcoreguidelines-pro-type-member-init): wiped at once
    wipe(area.data(), area.size());
}

} // namespace clhsm::host

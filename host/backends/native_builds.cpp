#include "host/backends/native_builds.h"

#include "host/kernels.h"
#include "support/bytes.h"

#include <array>

namespace clhsm::host {
namespace {

bool is_supported(InstructionSet instructions) {
#ifdef __x86_64__
    if (instructions == InstructionSet::avx2) return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    if (instructions == InstructionSet::avx512) {
        return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
               __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw");
    }
#endif
    return instructions == InstructionSet::baseline;
}

} // namespace

const NativeBuild& native_build(std::size_t index) { return kernels::field_speed.native[index]; }

std::vector<std::size_t> runnable_native_builds() {
    std::vector<std::size_t> runnable;
    for (std::size_t index = 0; index < kernels::field_speed.native.size(); index++) {
        if (is_supported(native_build(index).instructions)) runnable.push_back(index);
    }
    return runnable;
}

InstructionSet best_instructions() { return native_build(runnable_native_builds().front()).instructions; }

std::string host_kernels_name(InstructionSet instructions) {
    constexpr std::array names{"baseline", "AVX2", "AVX-512"};
    return std::string("host kernels (") + names.at(static_cast<std::size_t>(instructions)) + ")";
}

// cmake/Kernels.cmake limits their frames to half of this.
[[gnu::noinline]] void wipe_stack() {
    std::array<std::uint8_t, 65536> area; // NOLINT(cppcoreguidelines-pro-type-member-init): wiped at once
    wipe(area.data(), area.size());
}

} // namespace clhsm::host

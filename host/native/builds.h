// The builds of the kernels for the host, and what running any of them needs.
#pragma once

#include "host/core/operation.h"

#include <string>
#include <vector>

namespace clhsm::host {

// The builds of a kernel with a field that this processor can run. The fastest is first.
std::vector<NativeBuild> runnable_native_builds();
InstructionSet best_instructions();

std::string host_kernels_name(InstructionSet instructions);

// What a stage's native function takes of a chunk.
struct NativeArguments {
    const std::uint32_t* places;
    const std::uint8_t* input;
    std::uint32_t* verdicts;
    std::uint8_t* output;
    void* scratch;
    const std::uint32_t* key;
    const std::uint32_t* table;
    std::uint32_t count;
    std::uint32_t columns;
};

void run_native_stages(std::span<const Stage> stages, NativeTarget target, const NativeArguments& chunk);

// The stack that running kernels and then wiping it takes, with room to spare.
constexpr std::size_t kernel_stack_size = 98304;

// Overwrites what kernels have spilled below the caller's frame.
void wipe_stack();

} // namespace clhsm::host

// The builds of the kernels for the host, and what running any of them needs.
#pragma once

#include "host/kernel.h"

#include <string>
#include <vector>

namespace clhsm::host {

// Those that this processor can run, as indexes into a stage's Kernel::native. The fastest is first.
std::vector<std::size_t> runnable_native_builds();
const NativeBuild& native_build(std::size_t index);
InstructionSet best_instructions();

std::string host_kernels_name(InstructionSet instructions);

// Overwrites what kernels have spilled below the caller's frame.
void wipe_stack();

} // namespace clhsm::host

#pragma once

#include <cstdint>
#include <span>

namespace clhsm::host {

// The multiples of P-256's generator that opencl/base/contract.h describes, computed on first use.
std::span<const std::uint32_t> generator_table();
std::span<const std::uint32_t> signing_table();

} // namespace clhsm::host

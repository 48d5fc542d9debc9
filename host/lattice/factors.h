// The rings' tables, as opencl/lattice/contract.h describes them.
#pragma once

#include <cstdint>
#include <span>

namespace clhsm::host {

std::span<const std::uint32_t> mlkem_factors();
std::span<const std::uint32_t> mldsa_factors();

} // namespace clhsm::host

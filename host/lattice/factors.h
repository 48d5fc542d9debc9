// The rings' tables, as opencl/lattice/contract.h describes them.
#pragma once

#include "opencl/lattice/falcon_contract.h"

#include <array>
#include <cstdint>
#include <span>

namespace clhsm::host {

std::span<const std::uint32_t> mlkem_factors();
std::span<const std::uint32_t> mldsa_factors();
std::span<const std::uint32_t> falcon_factors();

using FalconPolynomial = std::array<int, CLHSM_FALCON_N>;
using FalconFactors = std::array<std::uint32_t, 2 * std::size_t{CLHSM_FALCON_N}>;

// A public key, given in least residues, as the kernel takes it.
FalconFactors factors_of(FalconPolynomial h);

} // namespace clhsm::host

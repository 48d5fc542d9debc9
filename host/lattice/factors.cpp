#include "host/lattice/factors.h"

#include "opencl/lattice/contract.h"

#include <array>

namespace clhsm::host {
namespace {

using FactorTable = std::array<std::uint32_t, std::size_t{4} * CLHSM_INVERSE_ROOTS>;

// `zeta` has order 2^(layers + 1). The inverse transform's result is multiplied by `extra`.
constexpr FactorTable factors_for(std::int64_t q, std::int64_t zeta, unsigned layers, std::int64_t extra) {
    const auto power = [q](std::int64_t base, std::int64_t exponent) {
        std::int64_t result = 1;
        for (; exponent != 0; exponent /= 2, base = base * base % q)
            result = exponent % 2 == 1 ? result * base % q : result;
        return result;
    };
    FactorTable table{};
    const auto set = [&](std::size_t index, std::int64_t value) {
        if (value > q / 2) value -= q;
        table.at(2 * index) = static_cast<std::uint32_t>(value);
        table.at(2 * index + 1) =
            static_cast<std::uint32_t>((value * (std::int64_t{1} << 32) + (value < 0 ? -q : q) / 2) / q);
    };
    const std::int64_t nodes = std::int64_t{1} << layers;
    for (std::size_t node = 0; node < static_cast<std::size_t>(nodes); node++) {
        std::int64_t reversed = 0;
        for (unsigned bit = 0; bit < layers; bit++)
            reversed = 2 * reversed + static_cast<std::int64_t>(node >> bit & 1);
        set(node, power(zeta, reversed));
        set(CLHSM_INVERSE_ROOTS + node, power(zeta, 2 * nodes - reversed));
        if (nodes == CLHSM_MLKEM_GAMMAS) set(CLHSM_MLKEM_GAMMAS + node, power(zeta, 2 * reversed + 1));
    }
    set(CLHSM_INVERSE_ROOTS, power(nodes, q - 2) * (extra % q) % q);
    return table;
}

} // namespace

std::span<const std::uint32_t> mlkem_factors() {
    static constexpr FactorTable table = factors_for(CLHSM_MLKEM_Q, 17, 7, 1);
    return table;
}

std::span<const std::uint32_t> mldsa_factors() {
    static constexpr FactorTable table = factors_for(CLHSM_MLDSA_Q, 1753, 8, std::int64_t{1} << 32);
    return table;
}

} // namespace clhsm::host

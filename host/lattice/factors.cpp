#include "host/lattice/factors.h"

#include "opencl/lattice/contract.h"

#include <algorithm>
#include <bit>

namespace clhsm::host {
namespace {

using FactorTable = std::array<std::uint32_t, std::size_t{4} * CLHSM_INVERSE_ROOTS>;

// `zeta` has order 2^(layers + 1).
struct Ring {
    std::int64_t q;
    std::int64_t zeta;
    unsigned layers;

    constexpr std::int64_t nodes() const { return std::int64_t{1} << layers; }

    constexpr std::int64_t power(std::int64_t base, std::int64_t exponent) const {
        std::int64_t result = 1;
        for (; exponent != 0; exponent /= 2, base = base * base % q)
            result = exponent % 2 == 1 ? result * base % q : result;
        return result;
    }

    // A node's root is zeta to this power.
    constexpr std::int64_t reversed(std::size_t node) const {
        std::int64_t result = 0;
        for (unsigned bit = 0; bit < layers; bit++) result = 2 * result + static_cast<std::int64_t>(node >> bit & 1);
        return result;
    }

    constexpr void set(std::span<std::uint32_t> factors, std::size_t index, std::int64_t value) const {
        if (value > q / 2) value -= q;
        factors[2 * index] = static_cast<std::uint32_t>(value);
        factors[2 * index + 1] =
            static_cast<std::uint32_t>((value * (std::int64_t{1} << 32) + (value < 0 ? -q : q) / 2) / q);
    }
};

constexpr Ring falcon_ring{CLHSM_FALCON_Q, 49, 9};

// Of the nodes under `top`, which is node 1 of the table. The inverse transform's result is multiplied by `extra`.
constexpr FactorTable factors_for(Ring ring, std::int64_t extra, std::size_t top = 1) {
    FactorTable table{};
    const auto count = static_cast<std::size_t>(ring.nodes()) / std::bit_floor(top);
    for (std::size_t node = 0; node < count; node++) {
        const std::int64_t reversed = ring.reversed(node + (top - 1) * std::bit_floor(node));
        ring.set(table, node, ring.power(ring.zeta, reversed));
        ring.set(table, CLHSM_INVERSE_ROOTS + node, ring.power(ring.zeta, 2 * ring.nodes() - reversed));
        if (count == CLHSM_MLKEM_GAMMAS)
            ring.set(table, CLHSM_MLKEM_GAMMAS + node, ring.power(ring.zeta, 2 * reversed + 1));
    }
    ring.set(table, CLHSM_INVERSE_ROOTS, ring.power(ring.nodes(), ring.q - 2) * (extra % ring.q) % ring.q);
    return table;
}

} // namespace

std::span<const std::uint32_t> mlkem_factors() {
    static constexpr FactorTable table = factors_for({CLHSM_MLKEM_Q, 17, 7}, 1);
    return table;
}

std::span<const std::uint32_t> mldsa_factors() {
    static constexpr FactorTable table = factors_for({CLHSM_MLDSA_Q, 1753, 8}, std::int64_t{1} << 32);
    return table;
}

std::span<const std::uint32_t> falcon_factors() {
    static constexpr auto table = [] {
        std::array<std::uint32_t, 2 * (std::size_t{CLHSM_FALCON_FIRST_ROOT} + 1)> all{};
        std::ranges::copy(factors_for(falcon_ring, 1, 3),
                          std::ranges::copy(factors_for(falcon_ring, 1, 2), all.data()).out);
        falcon_ring.set(all, CLHSM_FALCON_FIRST_ROOT, falcon_ring.power(falcon_ring.zeta, falcon_ring.reversed(1)));
        return all;
    }();
    return table;
}

FalconFactors factors_of(FalconPolynomial h) {
    constexpr int q = CLHSM_FALCON_Q;
    static constexpr auto roots = [] {
        FalconPolynomial all{};
        for (std::size_t node = 0; node < all.size(); node++)
            all[node] = static_cast<int>(falcon_ring.power(falcon_ring.zeta, falcon_ring.reversed(node)));
        return all;
    }();
    for (std::size_t gap = h.size() / 2, node = 1; gap > 0; gap /= 2) {
        for (std::size_t start = 0; start < h.size(); start += 2 * gap, node++) {
            for (std::size_t i = start; i < start + gap; i++) {
                const int product = h[i + gap] * roots[node] % q;
                h[i + gap] = (h[i] + q - product) % q;
                h[i] = (h[i] + product) % q;
            }
        }
    }
    FalconFactors factors{};
    for (std::size_t i = 0; i < h.size(); i++) falcon_ring.set(factors, i, h[i]);
    return factors;
}

} // namespace clhsm::host

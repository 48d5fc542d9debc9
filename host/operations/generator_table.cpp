#include "host/operations/generator_table.h"

#include "host/crypto/ec_key.h"
#include "opencl/base/contract.h"

#include <array>

namespace clhsm::host {
namespace {

void append_stored(std::vector<std::uint32_t>& table, BIGNUM* coordinate, BN_CTX* numbers) {
    std::array<std::uint8_t, scalar_size> bytes{};
    require(BN_lshift(coordinate, coordinate, CLHSM_STORED_SCALE_BITS), "scale a coordinate");
    require(BN_nnmod(coordinate, coordinate, EC_GROUP_get0_field(group_of(Curve::p256)), numbers),
            "reduce a coordinate");
    require(BN_bn2lebinpad(coordinate, bytes.data(), bytes.size()), "write a coordinate");
    for (std::size_t i = 0; i < bytes.size(); i++) {
        if (i % 4 == 0) table.push_back(0);
        table.back() |= std::uint32_t{bytes[i]} << 8 * (i % 4);
    }
}

std::vector<std::uint32_t> compute_table() {
    const EC_GROUP* group = group_of(Curve::p256);
    const BigNumberContext numbers(require(BN_CTX_new_ex(crypto_context()), "allocate numbers"));
    const BigNumber x(require(BN_new(), "allocate a number"));
    const BigNumber y(require(BN_new(), "allocate a number"));
    const CurvePoint base(require(EC_POINT_dup(EC_GROUP_get0_generator(group), group), "copy a point"));

    std::vector<std::uint32_t> table;
    for (int window = 0; window < CLHSM_GENERATOR_WINDOWS; window++) {
        const CurvePoint multiple(require(EC_POINT_dup(base.get(), group), "copy a point"));
        for (int entry = 0; entry < CLHSM_GENERATOR_ENTRIES; entry++) {
            if (entry > 0)
                require(EC_POINT_add(group, multiple.get(), multiple.get(), base.get(), numbers.get()), "add points");
            require(EC_POINT_get_affine_coordinates(group, multiple.get(), x.get(), y.get(), numbers.get()),
                    "read a point");
            append_stored(table, x.get(), numbers.get());
            append_stored(table, y.get(), numbers.get());
        }
        require(EC_POINT_dbl(group, base.get(), multiple.get(), numbers.get()), "double a point");
    }
    return table;
}

} // namespace

std::span<const std::uint32_t> generator_table() {
    static const Immortal<std::vector<std::uint32_t>> table(compute_table());
    return *table;
}

} // namespace clhsm::host

#include "host/operations/generator_table.h"

#include "host/operations/stored_point.h"
#include "opencl/base/contract.h"

namespace clhsm::host {
namespace {

void append_words(std::vector<std::uint32_t>& table, ByteView big_endian) {
    for (std::size_t i = 0; i < big_endian.size(); i++) {
        if (i % 4 == 0) table.push_back(0);
        table.back() |= std::uint32_t{big_endian[big_endian.size() - 1 - i]} << 8 * (i % 4);
    }
}

std::vector<std::uint32_t> compute_table(int bits) {
    const EC_GROUP* group = group_of(Curve::p256);
    const BigNumberContext numbers(require(BN_CTX_new_ex(crypto_context()), "allocate numbers"));
    const CurvePoint base(require(EC_POINT_dup(EC_GROUP_get0_generator(group), group), "copy a point"));

    std::vector<std::uint32_t> table;
    for (int window = 0; window < CLHSM_WINDOWS(bits); window++) {
        const CurvePoint multiple(require(EC_POINT_dup(base.get(), group), "copy a point"));
        const CurvePoint step(require(EC_POINT_new(group), "allocate a point"));
        require(EC_POINT_dbl(group, step.get(), base.get(), numbers.get()), "double a point");
        for (int entry = 0; entry < 1 << (bits - 1); entry++) {
            if (entry > 0)
                require(EC_POINT_add(group, multiple.get(), multiple.get(), step.get(), numbers.get()), "add points");
            const auto stored = stored_form(multiple.get(), numbers.get());
            append_words(table, ByteView(stored).first(scalar_size));
            append_words(table, ByteView(stored).last(scalar_size));
        }
        for (int bit = 0; bit < bits; bit++)
            require(EC_POINT_dbl(group, base.get(), base.get(), numbers.get()), "double a point");
    }
    return table;
}

} // namespace

std::span<const std::uint32_t> generator_table() {
    static const Immortal<std::vector<std::uint32_t>> table(compute_table(CLHSM_VERIFYING_WINDOW_BITS));
    return *table;
}

std::span<const std::uint32_t> signing_table() {
    static const Immortal<std::vector<std::uint32_t>> table(compute_table(CLHSM_SIGNING_WINDOW_BITS));
    return *table;
}

} // namespace clhsm::host

#include "host/operations/key_table.h"

#include "host/operations/stored_point.h"

namespace clhsm::host {

Bytes make_key_table(ByteView public_key) {
    const EC_GROUP* group = group_of(Curve::p256);
    const BigNumberContext context(require(BN_CTX_new_ex(crypto_context()), "allocate numbers"));
    BN_CTX* numbers = context.get();
    const auto copy_of = [&](const CurvePoint& point) {
        return CurvePoint(require(EC_POINT_dup(point.get(), group), "copy a point"));
    };
    const auto add_to = [&](const CurvePoint& sum, const CurvePoint& term) {
        require(EC_POINT_add(group, sum.get(), sum.get(), term.get(), numbers), "add points");
    };

    const CurvePoint power(require(EC_POINT_new(group), "allocate a point"));
    require(EC_POINT_oct2point(group, power.get(), public_key.data(), public_key.size(), numbers), "decode a key");
    Bytes table(key_table_size);
    require(EC_POINT_point2oct(group, power.get(), POINT_CONVERSION_UNCOMPRESSED, &table[key_table_entries_size],
                               table.size() - key_table_entries_size, numbers) != 0,
            "encode a key");

    auto next = table.begin();
    for (int block = 0; block < CLHSM_COMB_BLOCKS; block++) {
        // Entry 0 has every tooth but the top one negative. Making a tooth positive adds twice its power.
        std::vector<CurvePoint> entries;
        std::vector<CurvePoint> twice_teeth;
        entries.emplace_back(require(EC_POINT_new(group), "allocate a point"));
        for (int tooth = 0; tooth < CLHSM_COMB_TEETH; tooth++) {
            if (tooth == CLHSM_COMB_TEETH - 1) require(EC_POINT_invert(group, entries[0].get(), numbers), "negate");
            add_to(entries[0], power);
            for (int bit = 0; bit < CLHSM_COMB_SPACING; bit++) {
                require(EC_POINT_dbl(group, power.get(), power.get(), numbers), "double a point");
                if (bit == 0) twice_teeth.push_back(copy_of(power));
            }
        }
        for (std::size_t tooth = 0; tooth + 1 < CLHSM_COMB_TEETH; tooth++) {
            for (std::size_t entry = 0; entry < std::size_t{1} << tooth; entry++)
                add_to(entries.emplace_back(copy_of(entries[entry])), twice_teeth[tooth]);
        }
        for (const CurvePoint& entry : entries) next = std::ranges::copy(stored_form(entry.get(), numbers), next).out;
    }
    return table;
}

} // namespace clhsm::host

// Runs the field's operations on limbs and columns that the test picks, up to the very bounds that field.h allows.
//
// The input has two words for each part of a, b and a Sum: a choice and a random value. The output has the limbs'
// width, then each part as two words, then the results. An item fails if a carried limb is outside its bound.
#include "base/stage.h"

#if FIELD_U52
#define HAS_SIGNED_LIMBS false
#else
#define HAS_SIGNED_LIMBS true
#endif

// An unsigned part that is chosen to be negative lies at the other end of its range.
INLINE Long chosen_part(Bytes input, uint index, long bound, bool is_signed) {
    const WordLanes choices = {bytes_word(input, 8 * index)};
    const WordLanes values = {bytes_word(input, 8 * index + 4)};
    WordLanes high;
    WordLanes low;
    ROLLED for (int lane = 0; lane < LANES; lane++) {
        const uint choice = LANE(choices, lane);
        const ulong random = LANE(values, lane) * 0x9e3779b97f4a7c15ul;
        const uint kind = choice >> 1 & 3;
        const long size = kind == 0   ? bound
                          : kind == 1 ? bound - (long)(random >> 56)
                          : kind == 2 ? (long)(random >> 1) % bound
                                      : (long)(random >> 63);
        const ulong part = (ulong)(choice & 1 ? (is_signed ? 0 : bound) - size : size);
        LANE(high, lane) = (uint)(part >> 32);
        LANE(low, lane) = (uint)part;
    }
    return zero_extend(high.all) << 32 | zero_extend(low.all);
}

SHARED Column reported_part(Chunk chunk, uint index, long bound) {
    const Long part = chosen_part(chunk_input(chunk, 0), index, bound, HAS_SIGNED_LIMBS || index >= 18);
    chunk_write(chunk, chunk_output(chunk), 4 + 8 * index, low_word(part >> 32));
    chunk_write(chunk, chunk_output(chunk), 8 + 8 * index, low_word(part));
    return column_of(part);
}

INLINE long limb_bound(int k) { return k == TOP ? TOP_BOUND : LIMB_BOUND; }

INLINE Element chosen_element(Chunk chunk, uint first) {
    Element r;
    EACH(k, LIMBS) r.limb[k] = limb_from_column(reported_part(chunk, first + k, limb_bound(k)));
    return element_checked(r);
}

SHARED void report(Chunk chunk, uint index, Sum sum) {
    const Element carried = fe_carry(sum);
    EACH(k, LIMBS) {
        const Long limb = column_value(limb_to_column(carried.limb[k]));
        const Long outside = ((ulong)limb_bound(k) - limb) | ((ulong)limb_bound(k) + limb);
        chunk_require(chunk, low_word(outside >> 63) ^ 1u, CLHSM_VERDICT_BAD_POINT);
    }
    const Number packed = fe_pack(carried);
    EACH(k, 8) chunk_write(chunk, chunk_output(chunk), 4 + 8 * 27 + 32 * index + 4 * k, packed.word[7 - k]);
}

INLINE void run_extremes(Chunk chunk) {
    chunk_begin(chunk);
    chunk_write(chunk, chunk_output(chunk), 0, (Word)((uint)LIMB_BITS));
    const Element a = chosen_element(chunk, 0);
    const Element b = chosen_element(chunk, 9);
    Sum sum;
    EACH(k, LIMBS)
        sum.column[k] = reported_part(chunk, 18 + k, SUM_MAGNITUDE_MAX * (k == TOP ? SUM_TOP_BOUND : SUM_BOUND));

    report(chunk, 0, sum_checked(sum, SUM_MAGNITUDE_MAX));
    report(chunk, 1, sum_scale(fe_mul(a, b), SUM_MAGNITUDE_MAX));
    report(chunk, 2, sum_scale(fe_sqr(a), SUM_MAGNITUDE_MAX));
    report(chunk, 3, sum_scale(fe_mul_pair(a, b, b, a), SUM_MAGNITUDE_MAX / 2));
#ifndef MONTGOMERY_FACTOR
    report(chunk, 4, sum_scale(fe_difference_product(a, b, 1L << 17), SUM_MAGNITUDE_MAX / 2));
#else
    report(chunk, 4, sum_scale(fe_mul(a, b), SUM_MAGNITUDE_MAX / 2 * 2));
#endif
    chunk_finish(chunk);
}

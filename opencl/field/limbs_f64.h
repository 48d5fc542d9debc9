// Five signed 51-bit limbs in doubles. Needs a true FMA and rounding to nearest.
//
// Two FMAs split a product x = a * b exactly, provided that |x| <= 2^102:
//
//   high = fma(a, b, 3 * 2^102)   lies in [2^103, 2^104], where doubles are 2^51 apart. So it is
//                                 3 * 2^102 + h * 2^51, with h the integer nearest to x / 2^51.
//   (3 * 2^102 + 3 * 2^51) - high is a multiple of 2^51 below 2^103, so it is exact.
//   low = fma(a, b, that)         is 3 * 2^51 + l, with l = x - h * 2^51 and |l| <= 2^50. It lies in
//                                 [2^52, 2^53], where doubles are 1 apart, so it is exact.
//
// Within each of those ranges a double's bit pattern counts in steps of one, so h and l come from integer
// subtractions, and the compiler gathers the constants.
#ifndef CLHSM_FIELD_LIMBS_F64_H
#define CLHSM_FIELD_LIMBS_F64_H

#include "base/mask.h"

#define LIMBS 5
#define LIMB_BITS 51
// A carry is one parallel step. Columns stay below 2^61 (see each field), so at most 2^10 + 1 comes in from below.
#define LIMB_BOUND ((1L << 50) + (1L << 12))

#define HIGH_OFFSET 0x1.8p103
#define LOW_OFFSET 0x1.8p52

typedef Real Limb;

INLINE Limb limb_constant(long value) { return (Limb)((double)value); }

// These two are exact for |value| <= 2^51.
INLINE Limb limb_from_column(Long value) { return real_with_bits(value + bits_of((Real)(LOW_OFFSET))) - LOW_OFFSET; }
INLINE Long limb_to_column(Limb value) { return bits_of(value + LOW_OFFSET) - bits_of((Real)(LOW_OFFSET)); }

INLINE Limb limb_select(Mask mask, Limb if_set, Limb if_clear) {
    return real_with_bits(bits_of(if_clear) ^ (sign_extend(mask.bits) & (bits_of(if_set) ^ bits_of(if_clear))));
}

INLINE void add_split(Long *column, Real high, Real low) {
    CHECKED(for (int lane = 0; lane < LANES; lane++) CHECK(high[lane] > 0x1p103 && high[lane] < 0x1p104));
    column[1] += bits_of(high) - bits_of((Real)(HIGH_OFFSET));
    column[0] += bits_of(low) - bits_of((Real)(LOW_OFFSET));
}

// Adds a * b: at most 2^50 to column[0], and at most |a * b| / 2^51 + 1/2 to column[1].
INLINE void limb_multiply_add(Long *column, Limb a, Limb b) {
    const Real high = fused(a, b, (Real)(HIGH_OFFSET));
    add_split(column, high, fused(a, b, (HIGH_OFFSET + LOW_OFFSET) - high));
}

// The same for two products with |a * b| + |c * d| < 2^102, in fewer instructions. The second high part is rounded
// on top of the first. The two low parts are within 2^51 together, so their sum with the offset is still exact.
INLINE void limb_multiply_add_two(Long *column, Limb a, Limb b, Limb c, Limb d) {
    const Real first = fused(a, b, (Real)(HIGH_OFFSET));
    const Real both = fused(c, d, first);
    add_split(column, both, fused(a, b, (HIGH_OFFSET + LOW_OFFSET) - first) + fused(c, d, first - both));
}

#endif

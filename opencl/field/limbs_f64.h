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
// Within each of those ranges a double's bit pattern counts in steps of one, so h and l are the two patterns, less
// constants that go to the columns' excess.
#ifndef CLHSM_FIELD_LIMBS_F64_H
#define CLHSM_FIELD_LIMBS_F64_H

#include "base/mask.h"
#include "field/column.h"

#define LIMBS 5
#define LIMB_BITS 51
// A carry runs through the limbs in order, which leaves each one exactly balanced.
#define LIMB_BOUND (1L << 50)

#define HIGH_OFFSET 0x1.8p103
#define LOW_OFFSET 0x1.8p52
#define HIGH_OFFSET_BITS 0x4668000000000000ul
#define LOW_OFFSET_BITS 0x4338000000000000ul
#define TWO_TO_52_BITS 0x4330000000000000ul

typedef Real Limb;

INLINE Limb limb_constant(long value) { return (Limb)((double)value); }

// These two are exact for values within 2^51.
INLINE Limb limb_from_column(Column a) { return real_with_bits(column_plus(a, LOW_OFFSET_BITS)) - LOW_OFFSET; }
INLINE Column limb_to_column(Limb a) { return column_with_excess(bits_of(a + LOW_OFFSET), LOW_OFFSET_BITS); }

// column_low. Its bits fit a double's fraction.
INLINE Limb limb_from_low_bits(Column a) {
    const Column low = column_low(a, LIMB_BITS);
    return real_with_bits(long_with_top(low.bits, TWO_TO_52_BITS >> 32)) - (0x1p52 + (double)low.excess);
}

INLINE Column column_carry(Column a) { return column_high(a, LIMB_BITS); }

INLINE Limb limb_select(Mask mask, Limb if_set, Limb if_clear) {
    return real_with_bits(bits_of(if_clear) ^ (sign_extend(mask.bits) & (bits_of(if_set) ^ bits_of(if_clear))));
}

INLINE void add_split(Column *column, Real high, Real low) {
    CHECKED(for (int lane = 0; lane < LANES; lane++) CHECK(high[lane] >= 0x1p103 && high[lane] <= 0x1p104));
    column[1] = column_add(column[1], column_with_excess(bits_of(high), HIGH_OFFSET_BITS));
    column[0] = column_add(column[0], column_with_excess(bits_of(low), LOW_OFFSET_BITS));
}

// Adds a * b: at most 2^50 to column[0], and at most |a * b| / 2^51 + 1/2 to column[1].
INLINE void limb_multiply_add(Column *column, Limb a, Limb b) {
    const Real high = fused(a, b, (Real)(HIGH_OFFSET));
    add_split(column, high, fused(a, b, (HIGH_OFFSET + LOW_OFFSET) - high));
}

// The same for two products with |a * b| + |c * d| < 2^102, in fewer instructions. The second high part is rounded
// on top of the first. The two low parts are within 2^51 together, so their sum with the offset is still exact.
INLINE void limb_multiply_add_two(Column *column, Limb a, Limb b, Limb c, Limb d) {
    const Real first = fused(a, b, (Real)(HIGH_OFFSET));
    const Real both = fused(c, d, first);
    add_split(column, both, fused(a, b, (HIGH_OFFSET + LOW_OFFSET) - first) + fused(c, d, first - both));
}

#endif

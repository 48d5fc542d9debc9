// Nine signed 29-bit limbs in 32-bit integers, for devices whose doubles are slow or absent.
//
// A column sums its 32 x 32 -> 64-bit products with no carry between them, which needs no carry flag and so
// suits both OpenCL C and vector lanes.
#ifndef CLHSM_FIELD_LIMBS_I32_H
#define CLHSM_FIELD_LIMBS_I32_H

#include "base/mask.h"
#include "field/column.h"

#define LIMBS 9
#define LIMB_BITS 29
// A carry runs through the limbs in order, which leaves each one exactly balanced.
#define LIMB_BOUND (1L << 28)

typedef Word Limb; // two's complement

// A GPU's compiler that knows a limb's range keeps it in 64 bits, and then multiplies it as such at three times the
// cost. UNKNOWN_ZERO hides the range.
INLINE Limb limb_constant(long value) { return (Limb)((uint)value); }
INLINE Limb limb_from_column(Column a) { return (low_word(a.bits) - (uint)a.excess) ^ UNKNOWN_ZERO; }
INLINE Column limb_to_column(Limb a) { return column_of(sign_extend(a)); }
INLINE Limb limb_select(Mask mask, Limb if_set, Limb if_clear) { return word_select(mask, if_set, if_clear); }

// column_low, in 32 bits.
INLINE Limb limb_from_low_bits(Column a) {
    return ((low_word(a.bits) - (uint)a.excess + (1u << 28)) & (UNKNOWN_ZERO + (1u << 29) - 1u)) - (1u << 28);
}

// A carry wants each column with LIMB_BOUND added. Where a small term brings that along, it saves a 64-bit addition.
INLINE Column column_of_small(Limb a) { return column_with_excess(zero_extend(a + (uint)LIMB_BOUND), LIMB_BOUND); }

// column_high, which does so too.
INLINE Column column_carry(Column a) {
    const Long raised = long_plus(column_plus(a, LIMB_BOUND), LIMB_BOUND << LIMB_BITS);
    return column_with_excess(signed_shift(raised, LIMB_BITS), LIMB_BOUND);
}

// Adds a * b to column[0].
INLINE void limb_multiply_add(Column *column, Limb a, Limb b) {
#if FOR_MESA && LANES == 1
    // These two compilers multiply two widened words as longs, which takes three products.
    column[0].bits += joined((uint)mul_hi((int)a, (int)b), a * b);
#elif FOR_INTEL && LANES == 1
    // This one does so even for mul_hi. An unsigned product is too large by b * 2^32 if a is negative.
    const Word too_much = (shift_signed(a, 31) & b) + (shift_signed(b, 31) & a);
    column[0].bits = add_above(column[0].bits + zero_extend(a) * zero_extend(b), -too_much);
#else
    column[0].bits += sign_extend(a) * sign_extend(b);
#endif
}

#endif

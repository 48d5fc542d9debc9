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
    return (((low_word(a.bits) - (uint)a.excess + (1u << 28)) & ((1u << 29) - 1)) ^ UNKNOWN_ZERO) - (1u << 28);
}

// Adds a * b to column[0].
INLINE void limb_multiply_add(Column *column, Limb a, Limb b) { column[0].bits += sign_extend(a) * sign_extend(b); }

INLINE void limb_multiply_add_two(Column *column, Limb a, Limb b, Limb c, Limb d) {
    limb_multiply_add(column, a, b);
    limb_multiply_add(column, c, d);
}

#endif

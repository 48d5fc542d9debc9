// Nine signed 29-bit limbs in 32-bit integers, for devices whose doubles are slow or absent.
//
// A column sums its 32 x 32 -> 64-bit products with no carry between them, which needs no carry flag and so
// suits both OpenCL C and vector lanes.
#ifndef CLHSM_FIELD_LIMBS_I32_H
#define CLHSM_FIELD_LIMBS_I32_H

#include "base/mask.h"

#define LIMBS 9
#define LIMB_BITS 29
// A carry runs through the limbs in order, which leaves each one exactly balanced.
#define LIMB_BOUND (1L << 28)

typedef Word Limb; // two's complement

INLINE Limb limb_constant(long value) { return (Limb)((uint)value); }
INLINE Limb limb_from_column(Long value) { return low_word(value); }
INLINE Long limb_to_column(Limb value) { return sign_extend(value); }
INLINE Limb limb_select(Mask mask, Limb if_set, Limb if_clear) { return word_select(mask, if_set, if_clear); }

// The balanced low 29 bits of a column. Were this worked out in 64 bits, compilers would keep the limb that wide
// and multiply it as such, at three times the cost.
INLINE Limb limb_from_low_bits(Long column) {
    return ((low_word(column) + (1u << 28)) & ((1u << 29) - 1)) - (1u << 28);
}

// Adds a * b to column[0].
INLINE void limb_multiply_add(Long *column, Limb a, Limb b) { column[0] += sign_extend(a) * sign_extend(b); }

#endif

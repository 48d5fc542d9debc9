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

// A GPU's compiler that knows a limb's range keeps it in 64 bits, and then multiplies it as such at three times the
// cost. Kernels run in one dimension, so this is a zero that hides the range.
#if LANES == 1
#define UNKNOWN_ZERO (get_work_dim() - 1u)
#else
#define UNKNOWN_ZERO 0u
#endif

INLINE Limb limb_constant(long value) { return (Limb)((uint)value); }
INLINE Limb limb_from_column(Long value) { return low_word(value) ^ UNKNOWN_ZERO; }
INLINE Long limb_to_column(Limb value) { return sign_extend(value); }
INLINE Limb limb_select(Mask mask, Limb if_set, Limb if_clear) { return word_select(mask, if_set, if_clear); }

// column_low, in 32 bits.
INLINE Limb limb_from_low_bits(Long column) {
    return (((low_word(column) + (1u << 28)) & ((1u << 29) - 1)) ^ UNKNOWN_ZERO) - (1u << 28);
}

// Adds a * b to column[0].
INLINE void limb_multiply_add(Long *column, Limb a, Limb b) { column[0] += sign_extend(a) * sign_extend(b); }

#endif

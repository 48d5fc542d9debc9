// Chooses the form of the limbs, and holds what both forms share.
//
// A column is a signed 64-bit sum, kept in an unsigned type so that offsets may wrap on the way.
#ifndef CLHSM_FIELD_LIMBS_H
#define CLHSM_FIELD_LIMBS_H

#include "base/mask.h"

#if FIELD_F64
#include "field/limbs_f64.h"
#else
#include "field/limbs_i32.h"
#endif

#define TOP (LIMBS - 1)
#define LIMB_MASK ((1ul << LIMB_BITS) - 1)

// floor(column / 2^bits). An offset and a logical shift are cheaper than an arithmetic one, which AVX2 lacks.
INLINE Long column_floor(Long column, uint bits) { return ((column + (1ul << 63)) >> bits) - (1ul << (63 - bits)); }

// These split a column as high * 2^bits + low, with low in [-2^(bits - 1), 2^(bits - 1)).
INLINE Long column_high(Long column, uint bits) { return column_floor(column + (1ul << (bits - 1)), bits); }
INLINE Long column_low(Long column, uint bits) {
    // The mask drops the top bit. It is added so that this sum is the one that column_high needs.
    const ulong half_range = 1ul << (bits - 1);
    return ((column + half_range + (1ul << 63)) & (2 * half_range - 1)) - half_range;
}

#if FIELD_F64
INLINE Limb limb_from_low_bits(Long column) { return limb_from_column(column_low(column, LIMB_BITS)); }
#endif

#endif

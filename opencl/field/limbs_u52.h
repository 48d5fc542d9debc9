// Five unsigned limbs for AVX-512 IFMA, which adds either half of a 52 x 52-bit product to a 64-bit sum. This form is
// only built for the host, with eight lanes.
//
// The multiplier reads just the low 52 bits of a word, so a limb's other bits may hold anything.
#ifndef CLHSM_FIELD_LIMBS_U52_H
#define CLHSM_FIELD_LIMBS_U52_H

#include "base/mask.h"
#include "field/column.h"

#define LIMBS 5
#define MULTIPLIER_MASK ((1ul << 52) - 1)

#ifdef LIMBS_LEAVE_A_BIT
// A carry is one parallel step. Columns stay below 2^64, so less than 19 * 2^13 comes in from below.
#define LIMB_BITS 51
#define LIMB_BOUND ((1L << 51) + (1L << 18))
#else
// A carry runs through the limbs in order.
#define LIMB_BITS 52
#define LIMB_BOUND ((1L << 52) - 1)
#endif

typedef Long Limb;

INLINE Limb limb_constant(long value) { return (Limb)((ulong)value); }
INLINE Limb limb_from_column(Column a) { return column_value(a); }
INLINE Column limb_to_column(Limb a) { return column_of(a & MULTIPLIER_MASK); }

INLINE Limb limb_select(Mask mask, Limb if_set, Limb if_clear) {
    return if_clear ^ (sign_extend(mask.bits) & (if_set ^ if_clear));
}

typedef long Register __attribute__((vector_size(64)));

// sum plus the high or the low 52 bits of a * b.
INLINE Long add_half_product(bool is_high, Long sum, Limb a, Limb b) {
    const Register to = __builtin_astype(sum, Register);
    const Register left = __builtin_astype(a, Register);
    const Register right = __builtin_astype(b, Register);
    return __builtin_astype(
        is_high ? __builtin_ia32_vpmadd52huq512(to, left, right) : __builtin_ia32_vpmadd52luq512(to, left, right),
        Long);
}

INLINE void add_low_half(Column *column, Limb a, Limb b) { column->bits = add_half_product(false, column->bits, a, b); }
INLINE void add_high_half(Column *column, Limb a, Limb b) { column->bits = add_half_product(true, column->bits, a, b); }

#endif

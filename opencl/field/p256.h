// The field of P-256's coordinates: p = 2^256 - 2^224 + 2^192 + 2^96 - 1. field.h has the contract.
#ifndef CLHSM_FIELD_P256_H
#define CLHSM_FIELD_P256_H

#include "field/limbs.h"

#if FIELD_F64
TABLE long MODULUS[LIMBS] = {-1, 0x200000000000, 0, 0x8000000000, 0xffffffff00000};
#elif FIELD_U52
TABLE long MODULUS[LIMBS] = {-1, 1L << 44, 0, 1L << 36, 0xffffffff0000};
TABLE uint INVERSE_SCALE[8] = {0xd4c03603, 0xb437a6aa, 0x59e64f01, 0xe1a2484b,
                               0x7f178809, 0xfbee57c6, 0xa9865e42, 0x47482ab2};
#else
TABLE long MODULUS[LIMBS] = {-1, 0, 0, 0x200, 0, 0, 0x40000, -0x200000, 0x1000000};
#endif

#define MONTGOMERY_FACTOR 0x1ul
TABLE uint STORED_ONE[8] = {0x00000000, 0x00000000, 0x00000000, 0x00000000,
                            0x00000000, 0x00000000, 0x00000000, 0x80000000};
TABLE uint STORED_SCALE[8] = {0x00000000, 0xc0000000, 0xbfffffff, 0xbfffffff,
                              0xffffffff, 0x3fffffff, 0x80000000, 0xc0000000};
// p - 2
TABLE uint INVERSE_EXPONENT[8] = {0xfffffffd, 0xffffffff, 0xffffffff, 0x00000000,
                                  0x00000000, 0x00000000, 0x00000001, 0xffffffff};

#if FIELD_F64
#define HAS_OWN_REDUCTION_STEP
// Adds c * p, where c is the whole of column[0], which that clears. With x = 2^51, p + 1 is
// 2^45 x + 2^39 x^3 - 2^20 x^4 + 2 x^5, so shifts do the work, and what passes 51 bits goes to the next column.
INLINE void reduction_step(Column *column) {
    const Column c = column[0];
    column[1] = column_add_times(column[1], column_rest(c, 6), 1L << 45);
    column[2] = column_add(column[2], column_floor(c, 6));
    column[3] = column_add_times(column[3], column_rest(c, 12), 1L << 39);
    column[4] = column_add(column[4], column_floor(c, 12));
    column[4] = column_sub(column[4], column_times(column_rest(c, 32), 1L << 20));
    column[5] = column_add_times(column[5], column_sub(c, column_floor(c, 32)), 2);
}
#elif FIELD_U52
#define HAS_OWN_REDUCTION_STEP
// Adds q * p, where q is the low 52 bits of column[0]. The modulus's lowest limb of -1 clears those.
INLINE void reduction_step(Column *column) {
    const Limb q = column[0].bits;
    column[1].bits += q >> LIMB_BITS;
    EACH(k, LIMBS) {
        if (MODULUS[k] <= 0) continue;
        add_low_half(column + k, q, limb_constant(MODULUS[k]));
        add_high_half(column + k + 1, q, limb_constant(MODULUS[k]));
    }
}
#else
#define HAS_OWN_REDUCTION_STEP
// The same with 29 bits. This q is not balanced, which the modulus's small limbs leave room for.
INLINE void reduction_step(Column *column) {
    const Long value = column_value(column[0]);
    const Limb q = low_word(value) & (UNKNOWN_ZERO + (uint)LIMB_MASK);
    column[1].bits += signed_shift(value, LIMB_BITS);
    EACH(k, LIMBS) {
        if (k > 0 && MODULUS[k] != 0) limb_multiply_add(column + k, q, limb_constant(MODULUS[k]));
    }
}
#endif

#include "field/montgomery.h"

// a^((p + 1) / 4), which is a square root of a if it has one. The exponent is 2^254 - 2^222 + 2^190 + 2^94.
INLINE Element fe_sqrt(Element a) {
    Element ones = a;
    ROLLED for (int run = 1; run < 32; run *= 2) ones = fe_times(fe_square_times(ones, run), ones);
    return fe_square_times(fe_times(fe_square_times(fe_times(fe_square_times(ones, 32), a), 96), a), 94);
}

#endif

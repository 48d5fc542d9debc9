// The field of P-256's coordinates: p = 2^256 - 2^224 + 2^192 + 2^96 - 1. field.h has the contract.
#ifndef CLHSM_FIELD_P256_H
#define CLHSM_FIELD_P256_H

#include "field/limbs.h"

#if FIELD_F64
TABLE long MODULUS[LIMBS] = {-1, 0x200000000000, 0, 0x8000000000, 0xffffffff00000};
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
#endif

#include "field/montgomery.h"

// a^((p + 1) / 4), which is a square root of a if it has one. The exponent is 2^254 - 2^222 + 2^190 + 2^94.
INLINE Element fe_sqrt(Element a) {
    Element ones = a;
    ROLLED for (int run = 1; run < 32; run *= 2) ones = fe_times(fe_square_times(ones, run), ones);
    return fe_square_times(fe_times(fe_square_times(fe_times(fe_square_times(ones, 32), a), 96), a), 94);
}

#endif

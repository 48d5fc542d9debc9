// The field of p = 2^255 - 19. field.h has the contract.
#ifndef CLHSM_FIELD_F25519_H
#define CLHSM_FIELD_F25519_H

#include "field/limbs.h"

#define TOP_BITS (255 - LIMB_BITS * TOP)
#define PRODUCT_MAGNITUDE_MAX 2
#define SUM_TOP_BOUND SUM_BOUND

TABLE long MODULUS[LIMBS] = {[0] = -19, [TOP] = 1L << TOP_BITS};
// p - 2
TABLE uint INVERSE_EXPONENT[8] = {0xffffffeb, 0xffffffff, 0xffffffff, 0xffffffff,
                                  0xffffffff, 0xffffffff, 0xffffffff, 0x7fffffff};

#if FIELD_F64
// Limbs are within 2^50 + 2^12, so with magnitudes whose product is m <= 2, a limb product is about 2^101 at most:
// half of what the split allows. It adds 2^50 to one column and about m * 2^49 to the next. Column 5 has the most
// terms of those that are folded, four low and five high, so no column of the result passes
// (1 + 19 * (4 + 2.5 m)) * 2^50 <= m * 2^57. Fifteen of those are below 2^61.
#define TOP_BOUND LIMB_BOUND
#define SUM_BOUND (1L << 57)

INLINE void field_reduce(Column *sum, Column *product) {
    EACH(k, LIMBS) sum[k] = column_add_times(product[k], product[k + LIMBS], 19);
}
#else
// Column 7 has the most terms of full size: eight of m * 2^56. Column 8 has seven, and two of about m * 2^50.
// 2^261 is 1216 modulo p, and folding a column's two halves adds less than 2^32 * 1216 + 2^29 * 9728 < 2^44.
#define TOP_BOUND ((1L << 22) + (1L << 8))
#define SUM_BOUND ((1L << 59) + (1L << 44))

INLINE void field_reduce(Column *sum, Column *product) {
    EACH(k, LIMBS) sum[k] = product[k];
    EACH(k, TOP) {
        const Long folded = column_value(product[k + LIMBS]);
        sum[k].bits += zero_extend(low_word(folded)) * 1216ul;
        sum[k + 1].bits += sign_extend(low_word(folded >> 32)) * (1216ul << (32 - LIMB_BITS));
    }
}
#endif

// Leaves the top column within 2^(TOP_BITS - 1), and adds less than 2^15 (doubles) or 2^45 (integers) to column 0.
INLINE void field_shrink(Column *column) {
    column[0] = column_add_times(column[0], column_high(column[TOP], TOP_BITS), 19);
    column[TOP] = column_low(column[TOP], TOP_BITS);
}

#include "field/field.h"

INLINE Element fe_from_number(Number a) { return fe_unpack(a); }
INLINE Number fe_to_number(Element a) { return fe_pack(a); }
INLINE Element fe_one(void) { return fe_carry(sum_unpack(number_small(1))); }

// a - b without a carry, which this field has room for. Magnitudes add.
INLINE Element fe_loose_difference(Element a, Element b) {
    EACH(k, LIMBS) a.limb[k] -= b.limb[k];
    return element_checked(a, a.magnitude + b.magnitude);
}

// a * factor, for a factor within LIMB_BOUND.
INLINE Sum fe_mul_small(Element a, long factor) {
    ZERO_PRODUCT(columns);
    EACH(k, LIMBS) limb_multiply_add(columns + k, a.limb[k], limb_constant(factor));
    return sum_checked(product_reduce(columns), a.magnitude);
}

#endif

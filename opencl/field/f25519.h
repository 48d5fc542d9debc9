// The field of p = 2^255 - 19. field.h has the contract.
#ifndef CLHSM_FIELD_F25519_H
#define CLHSM_FIELD_F25519_H

#define LIMBS_LEAVE_A_BIT
#include "field/limbs.h"

#define TOP_BITS (255 - LIMB_BITS * TOP)
#define SUM_TOP_BOUND SUM_BOUND

TABLE long MODULUS[LIMBS] = {[0] = -19, [TOP] = 1L << TOP_BITS};
// p - 2
TABLE uint INVERSE_EXPONENT[8] = {0xffffffeb, 0xffffffff, 0xffffffff, 0xffffffff,
                                  0xffffffff, 0xffffffff, 0xffffffff, 0x7fffffff};

#if FIELD_F64
// Limbs are within 2^50, and the top one 2^12 more. So a limb product is about m * 2^100, where m is 1, or 2 in
// fe_difference_product. The split allows four times 2^100, which just covers a product of two of Karatsuba's
// differences.
//
// However a column's products are grouped, their high parts come to about m * 2^49 each. Column 5 is the fullest of
// those that are folded. It has five high parts, and low parts within 5 * 2^50. So no column of the result passes
// (1 + 19 * (5 + 2.5 m)) * 2^50 <= m * 2^58. Fifteen of those are below 2^62, and carry less than 2^12 into the top.
#define TOP_BOUND (LIMB_BOUND + (1L << 12))
#define SUM_BOUND (1L << 58)
#elif FIELD_U52
// A low half is below 2^52, and a doubled high half is 2^51 and a little. Column 5 has four and five of those, and
// column 0 has one low half. That is the fullest pair, with (2 + 19 * 13) * 2^51 < 2^59.
#define TOP_BOUND LIMB_BOUND
#define SUM_BOUND (1L << 59)

TABLE uint INVERSE_SCALE[8] = {0x88dd407e, 0x65683e67, 0xcfc744c9, 0x90aa31a3,
                               0x4e016b14, 0x855b1b22, 0x2c905dc1, 0x4469d942};
#else
// Column 7 has the most terms of full size: eight of m * 2^56. Column 8 has seven, and two of about m * 2^50.
// 2^261 is 1216 modulo p, and folding a column's two halves adds less than 2^32 * 1216 + 2^29 * 9728 < 2^44.
#define TOP_BOUND ((1L << 22) + (1L << 8))
#define SUM_BOUND ((1L << 59) + (1L << 44))
#endif

#if FIELD_F64 || FIELD_U52
INLINE void field_reduce(Column *sum, Column *product) {
    EACH(k, LIMBS) sum[k] = column_add_times(product[k], product[k + LIMBS], 19);
}
#else
INLINE void field_reduce(Column *sum, Column *product) {
    EACH(k, LIMBS) sum[k] = product[k];
    EACH(k, TOP) {
        const Long folded = column_value(product[k + LIMBS]);
        sum[k].bits += zero_extend(lower(folded)) * 1216ul;
        limb_multiply_add(sum + k + 1, upper(folded), limb_constant(1216 << (32 - LIMB_BITS)));
    }
}
#endif

#if FIELD_U52
// Adds 2^12 * p, which brings every column of a Sum into [0, 2^64).
INLINE void field_shrink(Column *column) {
    EACH(k, LIMBS) column[k].bits += (LIMB_MASK - (k == 0 ? 18 : 0)) << 12;
}

INLINE void field_carry(Limb *limb, const Column *column) {
    EACH(k, LIMBS) limb[k] = column_value(column[k]) & LIMB_MASK;
    EACH(k, TOP) limb[k + 1] += column_value(column[k]) >> LIMB_BITS;
    limb[0] = add_half_product(false, limb[0], column_value(column[TOP]) >> LIMB_BITS, limb_constant(19));
}
#elif FIELD_F64
// Leaves the top column within 2^(TOP_BITS - 1), and adds less than 2^16 to column 0.
INLINE void field_shrink(Column *column) {
    column[0] = column_add_times(column[0], column_high(column[TOP], TOP_BITS), 19);
    column[TOP] = column_low(column[TOP], TOP_BITS);
}
#else
// Leaves the top column within 2^(TOP_BITS - 1), and adds less than 2^45 to column 0. The column below the top keeps
// 32 bits, so a carry brings the top limb at most 2^3 from that one, and 2^5 and a rounding from the others.
INLINE void field_shrink(Column *column) {
    const Long below = column_value(column[TOP - 1]);
    column[TOP - 1] = column_of(zero_extend(lower(below)));
    limb_multiply_add(column + TOP, upper(below), limb_constant(1 << (32 - LIMB_BITS)));

    const Long top = column_value(column[TOP]);
    const Word quotient = ((lower(top) >> (TOP_BITS - 1)) + 1u) >> 1;
    column[TOP] = limb_to_column(lower(top) - (quotient << TOP_BITS));
    column[0] = column_add(column[0], column_of_small(quotient * 19u));
    limb_multiply_add(column, upper(top), limb_constant(19 << (32 - TOP_BITS)));
}
#endif

#include "field/field.h"

INLINE Element fe_from_number(Number a) { return fe_unpack(a); }
INLINE Number fe_to_number(Element a) { return fe_pack(a); }
INLINE Element fe_one(void) { return fe_carry(sum_unpack(number_small(1))); }

#if FIELD_U52
// a + factor * b, for a factor from 0 to 2^17. No column of the second term reaches 2^53.
INLINE Sum sum_add_multiple(Sum a, Element b, long factor) {
    EACH(k, LIMBS) {
        add_low_half(a.column + k, b.limb[k], limb_constant(factor));
        const Long high = add_half_product(true, limb_constant(0), b.limb[k], limb_constant(factor));
        if (k == TOP)
            add_low_half(a.column, high, limb_constant(38));
        else
            a.column[k + 1].bits += high + high;
    }
    return sum_checked(a, a.magnitude + 1);
}

// (a - b) * (a + factor * (a - b))
INLINE Sum fe_difference_product(Element a, Element b, long factor) {
    const Element gap = fe_carry(sum_sub(fe_widen(a), fe_widen(b)));
    return fe_mul(gap, fe_carry(as_product(sum_add_multiple(fe_widen(a), gap, factor))));
}
#else
// a + factor * b, for a factor within 2^17. The second term is far smaller than a product.
INLINE Sum sum_add_multiple(Sum a, Element b, long factor) {
    ZERO_PRODUCT(columns);
    EACH(k, LIMBS) limb_multiply_add(columns + k, b.limb[k], limb_constant(factor));
    return sum_add(a, sum_checked(product_reduce(columns), 1));
}

#if FIELD_F64
// a + factor * gap, with no trip through the integers. With limbs of gap within 2^52 and a factor within 2^17, a limb x
// of that is below 2^70, so rounding it errs by 2^16 at most. `high` is therefore a multiple of 2^51 within 2^50 + 2^16
// of x, and both steps to x - high are exact. The carry from below adds less than 19 * 2^19. So the limbs pass
// LIMB_BOUND by under 2^24, which the caller's product has room for.
INLINE void add_multiple(Limb *result, Element a, const Limb *gap, long factor) {
    const Limb times = limb_constant(factor);
    Limb high[LIMBS];
    EACH(k, LIMBS) high[k] = (fused(gap[k], times, a.limb[k]) + HIGH_OFFSET) - HIGH_OFFSET;
    EACH(k, LIMBS) {
        const Limb low = fused(gap[k], times, -high[k]) + a.limb[k];
        result[k] = fused(high[(k + TOP) % LIMBS], (Limb)(k == 0 ? 19 * 0x1p-51 : 0x1p-51), low);
    }
}

// (a - b) * (a + factor * (a - b)), for a factor within 2^17. The difference is not carried, so its limbs may be twice
// their bound, and the result has magnitude 2.
INLINE Sum fe_difference_product(Element a, Element b, long factor) {
    Limb gap[LIMBS];
    Limb other[LIMBS];
    EACH(k, LIMBS) gap[k] = a.limb[k] - b.limb[k];
    add_multiple(other, a, gap, factor);
    ZERO_PRODUCT(columns);
    EACH(i, LIMBS)
        EACH(j, LIMBS) limb_multiply_add(columns + i + j, gap[i], other[j]);
    return sum_checked(product_reduce(columns), 2);
}
#else
// The same in integers.
INLINE Sum fe_difference_product(Element a, Element b, long factor) {
    Element gap;
    Sum other = fe_widen(a);
    EACH(k, LIMBS) {
        gap.limb[k] = a.limb[k] - b.limb[k];
        limb_multiply_add(other.column + k, gap.limb[k], limb_constant(factor));
    }
    return sum_checked(product_of(gap, fe_carry(sum_checked(other, 1))), 2);
}
#endif
#endif

#endif

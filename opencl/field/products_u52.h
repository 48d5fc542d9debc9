// Products and carries on unsigned limbs. It is part of field.h.
//
// A product's high half is worth 2^52 times its low half. With limbs of 51 bits, that is twice the next column's unit.
#ifndef CLHSM_FIELD_PRODUCTS_U52_H
#define CLHSM_FIELD_PRODUCTS_U52_H

enum { BELOW_DIAGONAL = 1, DIAGONAL = 2, ABOVE_DIAGONAL = 4, ALL_TERMS = 7 };

INLINE void add_halves(Column *columns, bool are_high, int terms, Element a, Element b) {
    EACH(i, LIMBS)
        EACH(j, LIMBS) {
            if ((terms & (i < j ? ABOVE_DIAGONAL : i == j ? DIAGONAL : BELOW_DIAGONAL)) == 0) continue;
            Column *column = columns + i + j + (are_high ? 1 : 0);
            column->bits = add_half_product(are_high, column->bits, a.limb[i], b.limb[j]);
        }
}

INLINE void double_columns(Column *columns) {
    EACH(k, 2 * LIMBS) columns[k] = column_add(columns[k], columns[k]);
}

INLINE Sum as_product(Sum a) {
    a.is_product = true;
    return a;
}

INLINE Sum fe_mul(Element a, Element b) {
    ZERO_PRODUCT(columns);
    add_halves(columns, true, ALL_TERMS, a, b);
    if (LIMB_BITS == 51) double_columns(columns);
    add_halves(columns, false, ALL_TERMS, a, b);
    return as_product(sum_checked(product_reduce(columns), 1));
}

INLINE Sum fe_mul_pair(Element a, Element b, Element c, Element d) {
    ZERO_PRODUCT(columns);
    add_halves(columns, true, ALL_TERMS, a, b);
    add_halves(columns, true, ALL_TERMS, c, d);
    if (LIMB_BITS == 51) double_columns(columns);
    add_halves(columns, false, ALL_TERMS, a, b);
    add_halves(columns, false, ALL_TERMS, c, d);
    return as_product(sum_checked(product_reduce(columns), 2));
}

// A term above the diagonal counts twice. Its columns equal those of fe_mul(a, a), so the same bounds hold.
INLINE Sum fe_sqr(Element a) {
    ZERO_PRODUCT(columns);
    add_halves(columns, true, ABOVE_DIAGONAL, a, a);
    if (LIMB_BITS == 51) {
        double_columns(columns);
        add_halves(columns, true, DIAGONAL, a, a);
    }
    add_halves(columns, false, ABOVE_DIAGONAL, a, a);
    double_columns(columns);
    if (LIMB_BITS == 52) add_halves(columns, true, DIAGONAL, a, a);
    add_halves(columns, false, DIAGONAL, a, a);
    return as_product(sum_checked(product_reduce(columns), 1));
}

INLINE Element fe_carry(Sum a) {
    Element r;
    if (!a.is_product) field_shrink(a.column);
    field_carry(r.limb, a.column);
    return element_checked(r);
}

INLINE Element fe_negate(Element a) {
    Sum r;
    EACH(k, LIMBS) r.column[k] = column_times(limb_to_column(a.limb[k]), -1);
    return fe_carry(sum_checked(r, 1));
}

// The digits of a value that lies in [-modulus, modulus). It takes off one more modulus than the top limb shows.
INLINE void centred_parts(Long *parts, Element a) {
    const Long times = ((a.limb[TOP] & MULTIPLIER_MASK) >> TOP_BITS) + 1ul;
    EACH(k, LIMBS) parts[k] = column_value(limb_to_column(a.limb[k])) - times * (ulong)MODULUS[k];
}

#endif

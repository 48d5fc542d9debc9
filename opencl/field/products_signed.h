// Products and carries on signed limbs, in doubles or in 32-bit integers. It is part of field.h.
#ifndef CLHSM_FIELD_PRODUCTS_SIGNED_H
#define CLHSM_FIELD_PRODUCTS_SIGNED_H

// Splitting two products together saves an instruction but reads more registers, and those reads limit a GPU.
#if FIELD_F64 && LANES == 1
TINY bool pairs_products(void) { return false; }
#else
TINY bool pairs_products(void) { return true; }
#endif

INLINE void product_add(Column *columns, Element a, Element b) {
    EACH(i, LIMBS)
        EACH(j, LIMBS) {
            if (i == j || !pairs_products())
                limb_multiply_add(columns + i + j, a.limb[i], b.limb[j]);
            else if (i < j)
                limb_multiply_add_two(columns + i + j, a.limb[i], b.limb[j], a.limb[j], b.limb[i]);
        }
}

INLINE Sum fe_mul(Element a, Element b) {
    ZERO_PRODUCT(columns);
    product_add(columns, a, b);
    return sum_checked(product_reduce(columns), 1);
}

INLINE Sum fe_mul_pair(Element a, Element b, Element c, Element d) {
    ZERO_PRODUCT(columns);
    product_add(columns, a, b);
    product_add(columns, c, d);
    return sum_checked(product_reduce(columns), 2);
}

// Whether limb[i]^2 is split together with 2 * limb[i - 1] * limb[i + 1]. A large top limb leaves no room for that.
// NOLINTNEXTLINE(misc-redundant-expression): the bounds are equal in only some fields
TINY bool shares_split(int i) { return pairs_products() && TOP_BOUND <= LIMB_BOUND && i > 0 && i < TOP; }

// a * a. It has fewer terms than fe_mul(a, a) and the same total, so the same bounds hold.
INLINE Sum fe_sqr(Element a) {
    ZERO_PRODUCT(columns);
    EACH(i, LIMBS) {
        const Limb twice = a.limb[i] + a.limb[i];
        if (!shares_split(i)) limb_multiply_add(columns + 2 * i, a.limb[i], a.limb[i]);
        EACH(j, LIMBS) {
            if (j == i + 2 && shares_split(i + 1))
                limb_multiply_add_two(columns + i + j, twice, a.limb[j], a.limb[i + 1], a.limb[i + 1]);
            else if (j > i)
                limb_multiply_add(columns + i + j, twice, a.limb[j]);
        }
    }
    return sum_checked(product_reduce(columns), 1);
}

INLINE Element fe_carry(Sum a) {
    Element r;
#if FIELD_F64
    field_shrink(a.column);
    r.limb[0] = limb_from_low_bits(a.column[0]);
    EACH(k, TOP - 1) r.limb[k + 1] = limb_with_carry(a.column[k + 1], column_high(a.column[k], LIMB_BITS));
    r.limb[TOP] = limb_from_column(column_add(a.column[TOP], column_high(a.column[TOP - 1], LIMB_BITS)));
#else
    // A column is over two limbs wide here. Once the one below the top has been carried, the others can still
    // bring the top limb 2^63 / 2^58 and a rounding, for which every TOP_BOUND leaves 2^8.
    a.column[TOP] = column_add(a.column[TOP], column_high(a.column[TOP - 1], LIMB_BITS));
    a.column[TOP - 1] = column_low(a.column[TOP - 1], LIMB_BITS);
    field_shrink(a.column);
    EACH(k, TOP) {
        r.limb[k] = limb_from_low_bits(a.column[k]);
        a.column[k + 1] = column_add(a.column[k + 1], column_high(a.column[k], LIMB_BITS));
    }
    r.limb[TOP] = limb_from_column(a.column[TOP]);
#endif
    return element_checked(r);
}

INLINE Element fe_negate(Element a) {
    EACH(k, LIMBS) a.limb[k] = limb_constant(0) - a.limb[k];
    return a;
}

INLINE void centred_parts(Long *parts, Element a) {
    EACH(k, LIMBS) parts[k] = column_value(limb_to_column(a.limb[k]));
}

#endif

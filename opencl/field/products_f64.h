// Products of limbs in doubles. It is part of products_signed.h.
#ifndef CLHSM_FIELD_PRODUCTS_F64_H
#define CLHSM_FIELD_PRODUCTS_F64_H

// Splitting two products together saves an instruction but reads more registers, and those reads limit a GPU.
#if LANES == 1
TINY bool pairs_products(void) { return false; }
#else
TINY bool pairs_products(void) { return true; }
#endif

// The top limb can pass LIMB_BOUND, so a difference with it would leave no room for the split.
enum { KARATSUBA_LIMBS = TOP };

// Multiplies the lowest limbs by Karatsuba's identity, a[i] b[j] + a[j] b[i] = a[i] b[i] + a[j] b[j] - (a[i] - a[j])
// (b[i] - b[j]), which saves one product of each two. The terms a[i] b[i] then fall into KARATSUBA_LIMBS columns in a
// row, so running sums give all of them.
INLINE void add_karatsuba(Column *columns, Element a, Element b) {
    Column sums[KARATSUBA_LIMBS + 1];
    EACH(k, KARATSUBA_LIMBS + 1) sums[k] = column_of((Long)(0ul));
    EACH(i, KARATSUBA_LIMBS) limb_multiply_add(sums + i, a.limb[i], b.limb[i]);
    EACH(k, KARATSUBA_LIMBS) sums[k + 1] = column_add(sums[k + 1], sums[k]);
    EACH(k, KARATSUBA_LIMBS) {
        columns[k] = column_add(columns[k], sums[k]);
        columns[k + KARATSUBA_LIMBS] =
            column_add(columns[k + KARATSUBA_LIMBS], column_sub(sums[KARATSUBA_LIMBS], sums[k]));
    }
    // An element's differences are the same on either side of a product, and so are computed once.
    EACH(j, KARATSUBA_LIMBS)
        EACH(i, KARATSUBA_LIMBS) {
            if (i < j) limb_multiply_add(columns + i + j, -(a.limb[i] - a.limb[j]), b.limb[i] - b.limb[j]);
        }
}

INLINE void product_add(Column *columns, Element a, Element b) {
    add_karatsuba(columns, a, b);
    EACH(i, LIMBS)
        EACH(j, LIMBS) {
            if (i < KARATSUBA_LIMBS && j < KARATSUBA_LIMBS) continue;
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
TINY bool shares_split(int i) {
    return pairs_products() && TOP_BOUND < LIMB_BOUND + LIMB_BOUND / 2 && i > 0 && i < TOP;
}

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

#endif

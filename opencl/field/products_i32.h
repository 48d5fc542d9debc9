// Products of limbs in 32-bit integers. It is part of products_signed.h.
#ifndef CLHSM_FIELD_PRODUCTS_I32_H
#define CLHSM_FIELD_PRODUCTS_I32_H

// Karatsuba's identity on blocks of three limbs takes 54 products for 81. With y = 2^87, a * b is (1 + y + y^2) times
// the sum of a[i] b[i] y^i, less each (a[i] - a[j]) (b[i] - b[j]) y^(i + j). Columns may wrap on the way, since they
// end as the plain product's.
enum { BLOCK = 3 };

INLINE void add_like_blocks(Column *columns, Element a, Element b) {
    EACH(i, LIMBS)
        EACH(k, BLOCK) limb_multiply_add(columns + i + k, a.limb[i], b.limb[i - i % BLOCK + k]);
}

INLINE void repeat_blocks(Column *columns) {
    EACH(k, BLOCK) {
        const Column first = columns[k];
        const Column second = columns[k + BLOCK];
        const Column third = columns[k + 2 * BLOCK];
        const Column fourth = columns[k + 3 * BLOCK];
        columns[k + BLOCK] = column_add(first, second);
        columns[k + 2 * BLOCK] = column_add(columns[k + BLOCK], third);
        columns[k + 4 * BLOCK] = column_add(third, fourth);
        columns[k + 3 * BLOCK] = column_add(columns[k + 4 * BLOCK], second);
        columns[k + 5 * BLOCK] = fourth;
    }
}

INLINE void add_unlike_blocks(Column *columns, Element a, Element b) {
    EACH(pair, 3) {
        const int i = BLOCK * (pair / 2);
        const int j = BLOCK * (pair == 0 ? 1 : 2);
        EACH(m, BLOCK)
            EACH(n, BLOCK)
                limb_multiply_add(columns + i + j + m + n, a.limb[j + m] - a.limb[i + m],
                                  b.limb[i + n] - b.limb[j + n]);
    }
}

INLINE Sum product_of(Element a, Element b) {
    ZERO_PRODUCT(columns);
    add_like_blocks(columns, a, b);
    repeat_blocks(columns);
    add_unlike_blocks(columns, a, b);
    return product_reduce(columns);
}

INLINE Sum fe_mul(Element a, Element b) { return sum_checked(product_of(a, b), 1); }

INLINE Sum fe_mul_pair(Element a, Element b, Element c, Element d) {
    ZERO_PRODUCT(columns);
    add_like_blocks(columns, a, b);
    add_like_blocks(columns, c, d);
    repeat_blocks(columns);
    add_unlike_blocks(columns, a, b);
    add_unlike_blocks(columns, c, d);
    return sum_checked(product_reduce(columns), 2);
}

// It has the same columns as fe_mul(a, a). Karatsuba's additions would cost more than the nine products that it saves.
INLINE Sum fe_sqr(Element a) {
    ZERO_PRODUCT(columns);
    EACH(i, LIMBS)
        EACH(j, LIMBS) {
            if (j >= i) limb_multiply_add(columns + i + j, j == i ? a.limb[i] : a.limb[i] + a.limb[i], a.limb[j]);
        }
    return sum_checked(product_reduce(columns), 1);
}

// The same value, as one that is new to the compiler for each turn. That would otherwise keep a factor's differences in
// registers from one product to the next, or widen its limbs before a loop and then multiply them as longs.
INLINE Element fe_unchanged(Element a, int turn) {
    EACH(k, LIMBS) a.limb[k] ^= (uint)turn & UNKNOWN_ZERO;
    return a;
}

#endif

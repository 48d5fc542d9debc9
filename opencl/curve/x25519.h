// The Montgomery ladder of RFC 7748 section 5, without its final division. Constant time.
#ifndef CLHSM_CURVE_X25519_H
#define CLHSM_CURVE_X25519_H

#include "field/f25519.h"

// (486662 - 2) / 4
#define CURVE25519_A24 121665

// A point (X : Z) as X + Z and X - Z. A step needs nothing else, and adding before the carry saves a second one.
typedef struct {
    Element sum;
    Element difference;
} LadderPoint;

INLINE LadderPoint ladder_point(Sum x, Sum z) {
    const LadderPoint r = {fe_carry(sum_add(x, z)), fe_carry(sum_sub(x, z))};
    return r;
}

INLINE LadderPoint ladder_select(Mask mask, LadderPoint if_set, LadderPoint if_clear) {
    const LadderPoint r = {fe_select(mask, if_set.sum, if_clear.sum),
                           fe_select(mask, if_set.difference, if_clear.difference)};
    return r;
}

INLINE LadderPoint ladder_double(LadderPoint p) {
    const Element aa = fe_carry(fe_sqr(p.sum));
    const Element bb = fe_carry(fe_sqr(p.difference));
    return ladder_point(fe_mul(aa, bb), fe_difference_product(aa, bb, CURVE25519_A24));
}

// Sets *x / *z to scalar * u. The scalar is eight clamped words. A point of low order gives z = 0.
INLINE void x25519_multiply(Element *x, Element *z, global const uint *scalar, Element u) {
    // A clamped scalar starts with a one.
    LadderPoint added = ladder_point(fe_widen(u), fe_widen(fe_one()));
    LadderPoint doubled = ladder_double(added);
    uint previous = 1;
    ROLLED for (int position = 253; position >= 3; position--) {
        const uint bit = scalar[position / 32] >> position % 32 & 1;
        const Mask swap = mask_if((Word)(bit ^ previous));
        previous = bit;

        // The addition is symmetric in its two points, so only the doubling has to choose.
        const LadderPoint chosen = ladder_select(swap, added, doubled);
        const Sum da = fe_mul(added.difference, doubled.sum);
        const Sum cb = fe_mul(added.sum, doubled.difference);
        const Sum added_z = fe_mul(fe_carry(fe_sqr(fe_carry(sum_sub(da, cb)))), fe_unchanged(u, position));
        added = ladder_point(fe_sqr(fe_carry(sum_add(da, cb))), added_z);
        doubled = ladder_double(chosen);
    }
    // It ends in three zeros, which need no additions.
    doubled = ladder_select(mask_if((Word)(previous)), added, doubled);
    ROLLED for (int zero = 0; zero < 3; zero++) doubled = ladder_double(doubled);
    *x = fe_plus(doubled.sum, doubled.difference);
    *z = fe_minus(doubled.sum, doubled.difference);
}

#endif

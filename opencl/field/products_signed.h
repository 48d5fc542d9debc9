// Products and carries on signed limbs, in doubles or in 32-bit integers. It is part of field.h.
#ifndef CLHSM_FIELD_PRODUCTS_SIGNED_H
#define CLHSM_FIELD_PRODUCTS_SIGNED_H

#if FIELD_F64
#include "field/products_f64.h"
#else
#include "field/products_i32.h"
#endif

INLINE Element fe_carry(Sum a) {
    Element r;
    field_shrink(a.column);
    EACH(k, TOP) {
        r.limb[k] = limb_from_low_bits(a.column[k]);
        a.column[k + 1] = column_add(a.column[k + 1], column_carry(a.column[k]));
    }
    r.limb[TOP] = limb_from_column(a.column[TOP]);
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

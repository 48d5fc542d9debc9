// Moving values between lanes, so that the independent products of one item can run side by side. Include a field
// first. Constant time.
//
// An order has one hex digit for each of the eight lanes, from the left. It names the lane to take: 0 to 7 in the first
// source, or 8 to f in the second. Where there is only one source, 8 gives zero.
#ifndef CLHSM_FIELD_SPREAD_H
#define CLHSM_FIELD_SPREAD_H

INLINE Long lanes_from(Long first, Long second, uint order) {
    Long r = first;
    EACH(lane, LANES) {
        const uint source = order >> 4 * (LANES - 1 - lane) & 15;
        r[lane] = source < LANES ? first[source % LANES] : second[source % LANES];
    }
    return r;
}

INLINE Element fe_merge(Element first, Element second, uint order) {
    EACH(k, LIMBS) first.limb[k] = lanes_from(first.limb[k], second.limb[k], order);
    return first;
}

INLINE Element fe_pick(Element a, uint order) {
    EACH(k, LIMBS) a.limb[k] = lanes_from(a.limb[k], limb_constant(0), order);
    return a;
}

INLINE Sum sum_merge(Sum first, Sum second, uint order) {
    EACH(k, LIMBS)
        first.column[k] = column_of(lanes_from(column_value(first.column[k]), column_value(second.column[k]), order));
    return sum_checked(first, first.magnitude > second.magnitude ? first.magnitude : second.magnitude);
}

INLINE Sum sum_pick(Sum a, uint order) {
    EACH(k, LIMBS) a.column[k] = column_of(lanes_from(column_value(a.column[k]), limb_constant(0), order));
    return a;
}

#endif

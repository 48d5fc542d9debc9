// The functions of spread.h for the eight lanes of a vector, where sharing takes no work. It is part of that file.
#ifndef CLHSM_FIELD_SPREAD_LANES_H
#define CLHSM_FIELD_SPREAD_LANES_H

typedef int Team;
typedef Element SharedElement;
typedef Sum SharedSum;

#define team_start(chunk) 0
#define team_end(team) ((void)(team))
#define fe_share(team, place, a) ((void)(team), (a))
#define sum_share(team, place, a) ((void)(team), (a))
#define fe_blend(team, first, second, choices) ((void)(team), fe_merge(first, second, 0x01234567u | (choices) << 3))
#define sum_blend(team, first, second, choices) ((void)(team), sum_merge(first, second, 0x01234567u | (choices) << 3))

INLINE Long lanes_from(Long first, Long second, uint order) {
    Long r = first;
    EACH(lane, LANES) {
        const uint source = order_digit(order, lane);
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

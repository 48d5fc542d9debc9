// The steps of p256_ladder.h for one item, which every lane holds. It is part of that file. Constant time.
#ifndef CLHSM_CURVE_P256_SPREAD_H
#define CLHSM_CURVE_P256_SPREAD_H

#include "field/spread.h"

typedef struct {
    SharedElement xs;    // xq and xr, in lanes 0 and 1
    SharedElement rest;  // yq, yr and gap, in lanes 2 to 4
    SharedElement slope; // in lane 5
} SpreadLadder;

// ladder_swap, and then ladder_step in three rounds of products.
INLINE SpreadLadder spread_step(Team team, SpreadLadder s, Mask swap) {
    // xr * gap, l, h and xq * gap, and then j and the next slope.
    const SharedSum first =
        sum_share(team, 0,
                  fe_mul(fe_select(swap, fe_merge(s.xs, s.rest, 0x0ba10000), fe_merge(s.xs, s.rest, 0x1ab00000)),
                         fe_select(swap, fe_pick(s.rest, 0x42240000), fe_pick(s.rest, 0x43340000))));
    const SharedElement t =
        fe_share(team, 1,
                 fe_carry(sum_sub(sum_add(sum_pick(first, 0x01230000), sum_pick(first, 0x88888088)),
                                  sum_add(sum_pick(first, 0x88881188), sum_pick(first, 0x88888288)))));

    // The next xq, the two terms of the next xr, and j^2. From those come the next xq and xr, run and run - j^2.
    const SharedSum second = sum_share(team, 2, fe_mul(fe_pick(t, 0x20340000), fe_pick(t, 0x14240000)));
    const SharedElement v =
        fe_share(team, 3,
                 fe_carry(sum_sub(sum_add(sum_pick(second, 0x01110000), sum_pick(second, 0x82228888)),
                                  sum_add(sum_pick(second, 0x88008888), sum_pick(second, 0x88838888)))));

    // The next yq, slope * run and the next gap.
    const SharedSum third = sum_share(team, 4, fe_mul(fe_pick(v, 0x32200000), fe_merge(t, v, 0x25a00000)));
    const SpreadLadder next = {
        v, fe_share(team, 5, fe_carry(sum_add(sum_pick(third, 0x00002000), sum_pick(third, 0x88818888)))), t};
    return next;
}

// ladder_run's loop.
INLINE Ladder ladder_run_spread(Team team, Ladder start, Number bits, Word *previous) {
    const Element rest = fe_blend(team, fe_blend(team, start.yq, start.yr, 0x00010000), start.gap, 0x00001000);
    SpreadLadder s;
    s.xs = fe_share(team, 3, fe_blend(team, start.xq, start.xr, 0x01000000));
    s.rest = fe_share(team, 5, rest);
    s.slope = fe_share(team, 1, start.slope);
    ROLLED for (int step = 0; step < 256; step++) {
        const Word bit = number_pop_top(&bits);
        s = spread_step(team, s, mask_if(bit ^ *previous));
        *previous = bit;
    }
    const Ladder end = {fe_pick(s.xs, 0x00000000),   fe_pick(s.xs, 0x11111111),   fe_pick(s.rest, 0x22222222),
                        fe_pick(s.rest, 0x33333333), fe_pick(s.rest, 0x44444444), fe_pick(s.slope, 0x55555555)};
    team_end(team);
    return end;
}

#endif

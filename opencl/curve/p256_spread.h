// The steps of p256_ladder.h for one item, which every lane holds. It is part of that file. Constant time.
#ifndef CLHSM_CURVE_P256_SPREAD_H
#define CLHSM_CURVE_P256_SPREAD_H

#include "field/spread.h"

// ladder_step in three rounds of products. The lanes hold xq, xr, yq, yr, gap and slope.
INLINE Element spread_step(Element s) {
    // xr * gap, l, h and xq * gap, and then j and the next slope.
    const Sum first = fe_mul(fe_pick(s, 0x12300000), fe_pick(s, 0x43340000));
    const Element t = fe_carry(sum_sub(sum_add(sum_pick(first, 0x01230000), sum_pick(first, 0x88888088)),
                                       sum_add(sum_pick(first, 0x88881188), sum_pick(first, 0x88888288))));

    // The next xq, the two terms of the next xr, and j^2. From those come the next xq and xr, run and run - j^2.
    const Sum second = fe_mul(fe_pick(t, 0x20340000), fe_pick(t, 0x14240000));
    const Element v = fe_carry(sum_sub(sum_add(sum_pick(second, 0x01110000), sum_pick(second, 0x82228888)),
                                       sum_add(sum_pick(second, 0x88008888), sum_pick(second, 0x88838888))));

    // The next yq, slope * run and the next gap.
    const Sum third = fe_mul(fe_pick(v, 0x32200000), fe_merge(t, v, 0x25a00000));
    const Element rest = fe_carry(sum_add(sum_pick(third, 0x00002000), sum_pick(third, 0x88818888)));
    return fe_merge(fe_merge(v, t, 0x01000d00), rest, 0x01abc500);
}

// point_multiply's loop.
INLINE Ladder ladder_run_spread(Ladder start, Number bits, Word *previous) {
    Element s =
        fe_merge(fe_merge(start.xq, start.xr, 0x08000000), fe_merge(start.yq, start.yr, 0x00080000), 0x01ab0000);
    s = fe_merge(s, fe_merge(start.gap, start.slope, 0x00000800), 0x0123cd00);
    ROLLED for (int step = 0; step < 256; step++) {
        const Word bit = number_pop_top(&bits);
        s = spread_step(fe_select(mask_if(bit ^ *previous), fe_pick(s, 0x10324567), s));
        *previous = bit;
    }
    const Ladder end = {fe_pick(s, 0x00000000), fe_pick(s, 0x11111111), fe_pick(s, 0x22222222),
                        fe_pick(s, 0x33333333), fe_pick(s, 0x44444444), fe_pick(s, 0x55555555)};
    return end;
}

#endif

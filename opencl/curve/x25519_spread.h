// The ladder of x25519.h for one item, which every lane holds. Constant time.
//
// A step's products depend on each other three deep, and the last is by u. With a copy of both points that is already
// multiplied by u, a step is just two rounds of eight products. The names are those of RFC 7748 section 5.
#ifndef CLHSM_CURVE_X25519_SPREAD_H
#define CLHSM_CURVE_X25519_SPREAD_H

#include "curve/x25519.h"
#include "field/spread.h"

// The even lanes get a + b, and the odd ones a - b.
INLINE Sum sums_and_differences(Team team, Sum a, Sum b) {
    return sum_blend(team, sum_add(a, b), sum_sub(a, b), 0x01010101);
}

INLINE void x25519_multiply_spread(Team team, Element *x, Element *z, global const uint *scalar, Element u) {
    // x2, z2, x3 and z3, and then the same times u.
    const Element start = fe_pick(fe_share(team, 1, fe_blend(team, fe_one(), u, 0x01000000)), 0x08100810);
    SharedSum points = sum_share(team, 0, fe_mul(start, fe_blend(team, fe_one(), u, 0x00001111)));
    uint previous = 0;
    ROLLED for (int position = 254; position >= 0; position--) {
        const uint bit = scalar[position / 32] >> position % 32 & 1;
        const Mask swap = mask_if((Word)(bit ^ previous));
        previous = bit;

        // A, B, C and D give AA, BB, DA and CB. The addition is symmetric, so only the doubling has to choose.
        const SharedElement abcd = fe_share(
            team, 1, fe_carry(sums_and_differences(team, sum_pick(points, 0x00224466), sum_pick(points, 0x11335577))));
        const SharedSum first =
            sum_share(team, 2,
                      fe_mul(fe_select(swap, fe_pick(abcd, 0x23326776), fe_pick(abcd, 0x01324576)),
                             fe_select(swap, fe_pick(abcd, 0x23012301), fe_pick(abcd, 0x01010101))));

        // AA, E, S = DA + CB and T = DA - CB give AA * BB, E * (AA + a24 * E), S * S and uT * T.
        const Sum mixed = sums_and_differences(team, sum_pick(first, 0x00224466), sum_pick(first, 0x81338577));
        const SharedElement left = fe_share(team, 3, fe_carry(mixed));
        const Sum right = sum_merge(first, sum_share(team, 4, mixed), 0x10ab10af);
        points = sum_share(team, 0,
                           fe_mul(fe_pick(left, 0x01274567),
                                  fe_carry(sum_add_multiple(right, fe_pick(left, 0x81888188), CURVE25519_A24))));
    }
    // A clamped scalar is even, so no exchange is left to undo.
    *x = fe_carry(sum_pick(points, 0x00000000));
    *z = fe_carry(sum_pick(points, 0x11111111));
    team_end(team);
}

#endif

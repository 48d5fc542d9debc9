// Multiplying any point of P-256 by any scalar from 1 to n - 1, in constant time and with no table.
//
// This is Hamburg's ladder ("Faster Montgomery and double-add ladders for short Weierstrass curves", TCHES 2020),
// at 8 products and 3 squares for each bit. For the prefix j of the scalar it holds Q = jP and R = -(j + 1)P, which
// lie on one line with P, in Jacobian coordinates whose common Z is never computed.
#ifndef CLHSM_CURVE_P256_LADDER_H
#define CLHSM_CURVE_P256_LADDER_H

#include "curve/p256_point.h"

typedef struct {
    Element xq, xr; // (x - x(P)) * Z^2
    Element yq, yr; // 2 * y * Z^3
    Element gap;    // (xq - xr)^2
    Element slope;  // 2 * Z * the slope of the line
} Ladder;

// 3x^2 - 3, the numerator of the tangent's slope. It is never zero, as P-256 has no point with x = 1 or x = -1.
INLINE Element tangent_rise(Element x) { return fe_combine(3, fe_square(x), -3, fe_one()); }

// j = 1: the line is the tangent at P, and Z = 2y.
INLINE Ladder ladder_start(Element x, Element y_squared) {
    const Element rise = tangent_rise(x);
    const Element z_squared = fe_combine(2, y_squared, 2, y_squared);
    Ladder s;
    s.xq = fe_carry(sum_unpack(number_small(0)));
    s.xr = fe_combine(1, fe_square(rise), -3, fe_times(x, z_squared));
    s.slope = fe_plus(rise, rise);
    s.yq = fe_square(z_squared);
    s.yr = fe_plus(s.yq, fe_times(s.slope, s.xr));
    s.gap = fe_square(s.xr);
    return s;
}

// (Q, R) becomes (Q - R, 2R). Z gains the factor (xq - xr) * yr, so the step fails only where Q = R.
INLINE Ladder ladder_step(Ladder s) {
    const Sum xr_sum = fe_mul(s.xr, s.gap);
    const Sum xq_sum = fe_mul(s.xq, s.gap);
    const Sum l_sum = fe_mul(s.yq, s.yr);
    const Sum h_sum = fe_sqr(s.yr);
    const Sum j_sum = sum_sub(xr_sum, l_sum);
    const Element h = fe_carry(h_sum);
    const Element j = fe_carry(j_sum);

    Ladder next;
    next.slope = fe_carry(sum_sub(sum_add(j_sum, xr_sum), h_sum));
    const Sum next_xq = fe_mul(h, fe_carry(l_sum));
    const Sum next_xr = fe_mul_pair(fe_carry(xq_sum), h, fe_carry(xr_sum), j);
    const Sum run_sum = sum_sub(next_xr, next_xq);
    const Element run = fe_carry(run_sum);
    next.xq = fe_carry(next_xq);
    next.xr = fe_carry(next_xr);

    const Sum next_yq = fe_mul(fe_carry(sum_sub(run_sum, fe_sqr(j))), h);
    next.yq = fe_carry(next_yq);
    next.yr = fe_carry(sum_add(next_yq, fe_mul(next.slope, run)));
    next.gap = fe_carry(fe_sqr(run));
    return next;
}

INLINE void ladder_swap(Ladder *s, Word bit) {
    const Mask mask = mask_if(bit);
    fe_swap(mask, &s->xq, &s->xr);
    fe_swap(mask, &s->yq, &s->yr);
}

#if CAN_SPREAD
#include "curve/p256_spread.h"
#endif

typedef struct {
    Ladder ladder;
    Mask is_negated; // the product is -Q
    Mask is_one;     // Q is P, whatever the ladder says
} LadderEnd;

// Multiplies P by the scalar. The functions that recover the product want P again, which frees its registers meanwhile.
//
// The ladder needs a known top bit, so it runs on k + n or k + 2n, whichever has 257 bits, where k < 2^255 is the
// scalar or its negative. Q = R needs a prefix with 2j + 1 = n, so a 257-bit number from 2n - 2 to 2n + 1. Of
// those only 2n + 1 can occur, for k = 1, and there the answer is P itself.
INLINE LadderEnd ladder_run(Chunk chunk, Number scalar, Element x, Element y_squared) {
    const Number n = number_constant(P256_N);
    const Mask negated = mask_if(scalar.word[7] >> 31);
    Number negative;
    number_subtract(&negative, n, scalar);
    scalar = number_select(negated, negative, scalar);
    const Mask is_one = mask_if(number_is_equal(scalar, number_small(1)));

    Number once;
    Number twice;
    const Mask once_is_enough = mask_if(number_add(&once, scalar, n));
    number_add(&twice, once, n);
    Number bits = number_select(once_is_enough, once, twice);

    Ladder s = ladder_start(x, y_squared);
    Word previous = (Word)(1u);
    (void)chunk; // where nothing spreads
#if CAN_SPREAD
    if (chunk_is_spread(chunk))
        s = ladder_run_spread(team_start(chunk), s, bits, &previous);
    else
#endif
        ROLLED for (int step = 0; step < 256; step++) {
            // A step takes j to 2j + 1. With Q and R exchanged before and after, it takes j to 2j.
            const Word bit = number_pop_top(&bits);
            ladder_swap(&s, bit ^ previous);
            previous = bit;
            s = ladder_step(s);
        }
    ladder_swap(&s, previous ^ 1u);
    const LadderEnd end = {s, negated, is_one};
    return end;
}

typedef struct {
    Element above, below;
} Fraction;

// Z / y(P). With x shifted to P, the line meets the curve at the roots 0, xq and xr of a cubic, whose linear
// coefficient gives 2 * rise * Z^4 = 2 * xq * xr + slope * yp. That is divided by yp = 2 * y * Z^3.
INLINE Fraction ladder_scale(Ladder s, Element x) {
    const Element yp = fe_minus(s.yq, fe_times(s.slope, s.xq));
    const Fraction r = {fe_combine(2, fe_times(s.xq, s.xr), 1, fe_times(s.slope, yp)), fe_times(tangent_rise(x), yp)};
    return r;
}

// The product's x alone.
INLINE Fraction ladder_x(LadderEnd end, Element x, Element y_squared) {
    const Fraction scale = ladder_scale(end.ladder, x);
    const Element below = fe_times(y_squared, fe_square(scale.above));
    const Element above = fe_plus(fe_times(x, below), fe_times(end.ladder.xq, fe_square(scale.below)));
    const Fraction r = {fe_select(end.is_one, x, above), fe_select(end.is_one, fe_one(), below)};
    return r;
}

INLINE Point ladder_point(LadderEnd end, AffinePoint p) {
    const Fraction scale = ladder_scale(end.ladder, p.x);
    const Element above = fe_times(p.y, scale.above);
    const Element above_squared = fe_square(above);
    const Element below_squared = fe_square(scale.below);
    const Element twice_above = fe_plus(above, above);
    const Point q = {
        fe_times(twice_above, fe_plus(fe_times(p.x, above_squared), fe_times(end.ladder.xq, below_squared))),
        fe_times(end.ladder.yq, fe_times(scale.below, below_squared)), fe_times(twice_above, above_squared)};
    const Point itself = {p.x, p.y, fe_one()};
    Point r = point_select(end.is_one, itself, q);
    r.y = fe_select(end.is_negated, fe_negate(r.y), r.y);
    return r;
}

#endif

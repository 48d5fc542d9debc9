// Multiplying P-256's generator, with one of the tables that contract.h describes.
//
// The kernel defines WINDOW_BITS before it includes this, and table_entry after it. All else is constant time.
#ifndef CLHSM_CURVE_P256_GENERATOR_H
#define CLHSM_CURVE_P256_GENERATOR_H

#include "curve/p256_point.h"

enum { WINDOWS = CLHSM_WINDOWS(WINDOW_BITS), ENTRIES = 1 << (WINDOW_BITS - 1), ENTRY_QUADS = 4 };

// The table's words, four at a time. A GPU loads them together only if they have its own type for that.
#ifdef NATIVE
typedef struct {
    uint x, y, z, w;
} Quad;
#else
typedef uint4 Quad;
#endif

typedef struct {
    Number x, y;
} TableEntry;

INLINE TableEntry table_entry(global const Quad *window, Word index);

// The multiple for a window's digit.
SHARED AffinePoint window_term(global const uint *table, uint window, Word digit) {
    const Mask is_negative = mask_if(~digit >> (WINDOW_BITS - 1) & 1u);
    const TableEntry entry = table_entry((global const Quad *)table + window * ENTRIES * ENTRY_QUADS,
                                         (digit ^ is_negative.bits) & (ENTRIES - 1u));
    AffinePoint term = {fe_stored(entry.x), fe_stored(entry.y)};
    term.y = fe_select(is_negative, fe_negate(term.y), term.y);
    return term;
}

// (x / zz, y / zzz), where zz^3 = zzz^2.
typedef struct {
    Element x, y, zz, zzz;
} WeightedPoint;

// The chord rule, at 8 products and 2 squares. q must be neither p nor -p.
INLINE WeightedPoint add_distinct(WeightedPoint p, AffinePoint q) {
    const Element run = fe_carry(sum_sub(fe_mul(q.x, p.zz), fe_widen(p.x)));
    const Element rise = fe_carry(sum_sub(fe_mul(q.y, p.zzz), fe_widen(p.y)));
    const Element run_squared = fe_carry(fe_sqr(run));
    const Sum cubed_sum = fe_mul(run, run_squared);
    const Element run_cubed = fe_carry(cubed_sum);
    const Sum scaled_x = fe_mul(p.x, run_squared);
    const Sum x = sum_sub(sum_sub(fe_sqr(rise), cubed_sum), sum_scale(scaled_x, 2));
    const WeightedPoint r = {fe_carry(x),
                             fe_carry(fe_mul_pair(rise, fe_carry(sum_sub(scaled_x, x)), fe_negate(p.y), run_cubed)),
                             fe_carry(fe_mul(p.zz, run_squared)), fe_carry(fe_mul(p.zzz, run_cubed))};
    return r;
}

// scalar * G, for a scalar from 0 to n - 1.
//
// An odd k is the sum of (2 b - 2^w + 1) * 2^(w i), over the digits b of (k - 1) / 2 + 2^(w * WINDOWS - 1), which have
// w bits. An even k gives way to n - k. So each term is larger in size than the sum of those before it, which is odd.
// Below the top window the two are less than 2^255 together, and their points can be neither equal nor opposite. The
// top window takes the complete law.
INLINE Point generator_multiple(global const uint *table, Number scalar) {
    Number negative;
    number_subtract(&negative, number_constant(P256_N), scalar);
    const Mask is_odd = mask_if(scalar.word[0] & 1u);
    scalar = number_select(is_odd, scalar, negative);
    number_pop_low(&scalar, 1);

    const AffinePoint first = window_term(table, 0, number_pop_low(&scalar, WINDOW_BITS));
    WeightedPoint low = {first.x, first.y, fe_one(), fe_one()};
    ROLLED for (uint window = 1; window < WINDOWS - 1; window++) low =
        add_distinct(low, window_term(table, window, number_pop_low(&scalar, WINDOW_BITS)));

    Point sum = {fe_times(low.x, low.zzz), fe_times(low.y, low.zz), fe_times(low.zz, low.zzz)};
    sum = point_add_affine(sum, window_term(table, WINDOWS - 1, scalar.word[0] | (uint)ENTRIES));
    sum.y = fe_select(is_odd, sum.y, fe_negate(sum.y));
    return sum;
}

#endif

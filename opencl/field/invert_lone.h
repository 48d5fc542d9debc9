// Inverts one value, which every lane holds, with the division steps of Bernstein and Yang ("Fast constant-time gcd
// computation and modular inversion", TCHES 2019). Those run in scalar registers, whose latency is far below a
// product's. It is part of divide.h. Constant time.
//
// With delta starting at 1/2, 590 steps bring any 256-bit (f, g) to (1 or -1, 0). We take 20 rounds of 30. Each round
// gives a matrix that takes (f, g) to 2^30 times their next values, and the field applies the same matrices to (0, 1).
// The field's INVERSE_SCALE is 2^-600 * R^23, which removes those powers of two and the products' factors.
#ifndef CLHSM_FIELD_INVERT_LONE_H
#define CLHSM_FIELD_INVERT_LONE_H

#include "field/spread.h"

enum { STEPS = 30, ROUNDS = 20, DIGITS = 9, DIGIT_MASK = (1 << STEPS) - 1 };

// What f and g each become. The entries of a row add up to at most 2^30 in size.
typedef struct {
    long ff, fg, gf, gg;
} StepMatrix;

// As in mask_if, the compiler must not see that a mask has only two values.
INLINE long hidden(long mask) {
    __asm__("" : "+r"(mask));
    return mask;
}

// *zeta is -(delta + 1/2). The steps look only at the low bits of f and g.
INLINE StepMatrix division_steps(long *zeta, ulong f, ulong g) {
    // A row is its first entry plus 2^32 times its second.
    ulong f_row = 1;
    ulong g_row = 1ul << 32;
    ROLLED for (int step = 0; step < STEPS; step++) {
        const ulong is_positive = (ulong)hidden(*zeta >> 63);
        const ulong is_odd = (ulong)hidden(-(long)(g & 1));
        const ulong exchanges = is_positive & is_odd;
        const ulong next_f = f ^ ((f ^ g) & exchanges);
        const ulong next_row = f_row ^ ((f_row ^ g_row) & exchanges);
        g = (g + (((f ^ is_positive) - is_positive) & is_odd)) >> 1;
        g_row += ((f_row ^ is_positive) - is_positive) & is_odd;
        f = next_f;
        f_row = next_row << 1;
        *zeta = (*zeta ^ (long)exchanges) - 1;
    }
    const StepMatrix r = {(int)f_row, (long)(f_row + (1ul << 31)) >> 32, (int)g_row, (long)(g_row + (1ul << 31)) >> 32};
    return r;
}

// The top digit has the sign.
INLINE void apply_steps(long *f, long *g, StepMatrix m) {
    long next_f = (m.ff * f[0] + m.fg * g[0]) >> STEPS;
    long next_g = (m.gf * f[0] + m.gg * g[0]) >> STEPS;
    EACH(k, DIGITS - 1) {
        next_f += m.ff * f[k + 1] + m.fg * g[k + 1];
        next_g += m.gf * f[k + 1] + m.gg * g[k + 1];
        f[k] = next_f & DIGIT_MASK;
        g[k] = next_g & DIGIT_MASK;
        next_f >>= STEPS;
        next_g >>= STEPS;
    }
    f[DIGITS - 1] = next_f;
    g[DIGITS - 1] = next_g;
}

INLINE void cut_into_digits(long *digits, Number a) {
    EACH(k, DIGITS) digits[k] = number_pop_low(&a, STEPS)[0];
}

// With these values in its first two lanes.
INLINE Element small_pair(long first, long second) {
    Sum r = sum_unpack(number_small(0));
    r.column[0].bits[0] = (ulong)first;
    r.column[0].bits[1] = (ulong)second;
    return fe_carry(r);
}

INLINE Element fe_invert_lone(Element a) {
    long f[DIGITS];
    long g[DIGITS];
    cut_into_digits(f, number_constant(INVERSE_EXPONENT));
    f[0] += 2;
    cut_into_digits(g, fe_pack(a));

    long zeta = -1;
    Element factors = small_pair(0, 1); // of a, in f and in g
    ROLLED for (int round = 0; round < ROUNDS; round++) {
        const StepMatrix m = division_steps(&zeta, (ulong)f[0], (ulong)g[0]);
        apply_steps(f, g, m);
        factors = fe_carry(
            fe_mul_pair(small_pair(m.ff, m.gg), factors, small_pair(m.fg, m.gf), fe_pick(factors, 0x10000000)));
    }
    const Element inverse = fe_times(fe_pick(factors, 0x00000000), fe_unpack(number_constant(INVERSE_SCALE)));
    return fe_select(mask_if((Word)((uint)((ulong)f[DIGITS - 1] >> 63))), fe_negate(inverse), inverse);
}

#endif

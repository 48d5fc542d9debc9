// Whether a number is a square modulo a prime, by the binary algorithm for the Jacobi symbol. That takes a third of the
// time of a square root. The time depends on the number, so this is for public values only.
#ifndef CLHSM_FIELD_JACOBI_H
#define CLHSM_FIELD_JACOBI_H

#include "base/number.h"

// A digit leaves room in its word for a borrow.
enum { DIGITS = 9, DIGIT_BITS = 30, DIGIT_MASK = (1 << DIGIT_BITS) - 1 };

// The symbol (a / b), negated if bit 1 of `sign` is set. b is odd. The lowest digit of a may be one past its mask.
typedef struct {
    Word a[DIGITS];
    Word b[DIGITS];
    Word sign;
} Jacobi;

// Of a word that is not zero. A float's exponent gives it on any device, and in any number of lanes.
INLINE Word trailing_zeros(Word a) {
    const Single lowest = CONVERT(REINTERPRET(a & -a, int, SignedWord), float, Single);
    return (REINTERPRET(lowest, uint, Word) >> 23) - 127u;
}

// An odd a becomes |a - b|, and b the smaller of the two. Then a loses its factors of two. So a step takes at least one
// bit off the two numbers, until a is zero. Only so many digits of either are in use.
INLINE void jacobi_step(Jacobi *s, int digits) {
    const Word is_odd = -(s->a[0] & 1u);
    Word gap[DIGITS];
    Word is_less = (Word)(0u);
    EACH(k, DIGITS) {
        if (k >= digits) continue;
        gap[k] = s->a[k] - (s->b[k] & is_odd) + is_less;
        is_less = shift_signed(gap[k], DIGIT_BITS);
    }
    s->sign ^= is_less & s->a[0] & s->b[0]; // quadratic reciprocity
    EACH(k, DIGITS) {
        if (k >= digits) continue;
        s->b[k] ^= is_less & (s->a[k] ^ s->b[k]);
        gap[k] = (gap[k] ^ is_less) & (uint)DIGIT_MASK;
    }
    gap[0] -= is_less;

    const Word twos = trailing_zeros(gap[0] | 1u << (DIGIT_BITS - 2));
    s->sign ^= twos << 1 & (s->b[0] ^ s->b[0] >> 1); // (2 / b) is -1 where b is 3 or 5 modulo 8
    EACH(k, DIGITS) {
        if (k >= digits) continue;
        s->a[k] = gap[k] >> twos;
        if (k + 1 < digits) s->a[k] += gap[(k + 1) % DIGITS] << ((uint)DIGIT_BITS - twos) & (uint)DIGIT_MASK;
    }
}

// Whether the next stretch, which has two digits fewer, cannot take over yet.
INLINE bool jacobi_goes_on(const Jacobi *s, int digits) {
    if (digits == 1) return any_lane(s->a[0]);
    const Word carry = s->a[0] >> DIGIT_BITS; // which could reach those digits
    return any_lane(s->a[digits - 1] | s->a[digits - 2] | s->b[digits - 1] | s->b[digits - 2] | carry);
}

INLINE void jacobi_stretch(Jacobi *s, int digits) { ROLLED while (jacobi_goes_on(s, digits)) jacobi_step(s, digits); }

// 1 if a is a square modulo the prime, and 0 if it is not, or is zero. a is less than the prime.
INLINE Word is_nonzero_square(Number a, Number prime) {
    const Word is_nonzero = number_is_zero(a) ^ 1u;
    a.word[0] |= is_nonzero ^ 1u;
    Jacobi s;
    s.sign = (Word)(0u);
    EACH(k, DIGITS) {
        s.a[k] = number_pop_low(&a, DIGIT_BITS);
        s.b[k] = number_pop_low(&prime, DIGIT_BITS);
    }
    jacobi_stretch(&s, 9);
    jacobi_stretch(&s, 7);
    jacobi_stretch(&s, 5);
    jacobi_stretch(&s, 3);
    jacobi_stretch(&s, 1);
    return is_nonzero & ~s.sign >> 1;
}

#endif

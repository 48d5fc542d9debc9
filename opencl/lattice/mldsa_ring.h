// ML-DSA's products and rounding (FIPS 204 section 7). Constant time.
#ifndef CLHSM_PQ_MLDSA_RING_H
#define CLHSM_PQ_MLDSA_RING_H

#define RING_Q ((uint)CLHSM_MLDSA_Q)
#define RING_LAYERS 8

#include "hash/keccak.h"
#include "lattice/ring.h"

#define MLDSA_Q_INVERSE 58728449u // modulo 2^32

// The sum of up to 8 products of transforms, transformed back. It is below 8 * 9.1q * q, which Montgomery's reduction
// takes to 0.65q. The table's last factor makes up for the 2^-32 that this brings.
INLINE void mldsa_multiply(Rows result, KeyPolys key, Rows vector, uint count, Factors factors) {
    LOOP(part, 16) {
        Wide sum[16];
        EACH(i, 16) sum[i] = wide_times((Word)(0u), (Word)(0u));
        LOOP(index, count) {
            const Sixteen a = poly_load(poly_at(vector, index), part);
            EACH(i, 16) sum[i] = wide_add(sum[i], wide_times(a.at[i], key_coefficient(key, index, part, i)));
        }
        Sixteen reduced;
        EACH(i, 16) reduced.at[i] = wide_high(sum[i]) - high_product(wide_low(sum[i]) * MLDSA_Q_INVERSE, RING_Q);
        ring_start_inverse(result, part, reduced, factors);
    }
    ring_finish_inverse(result, factors);
}

// The residue of the least magnitude, of a number from -q/2 to 3q/2.
INLINE Word mldsa_centre(Word a) { return a - (sign_mask(RING_Q / 2 - a) & RING_Q); }

// Negative unless the magnitude is below the bound.
INLINE Word mldsa_margin(Word a, uint bound) { return (bound - 1 - a) | (bound - 1 + a); }

INLINE uint mldsa_gamma1(Set set) { return 1u << (set.z_bits - 1); }
INLINE uint mldsa_gamma2(Set set) { return set.high_values == 16 ? (RING_Q - 1) / 32 : (RING_Q - 1) / 88; }
INLINE uint mldsa_high_bits(Set set) { return set.high_values == 16 ? 4 : 6; }
INLINE uint mldsa_beta(Set set) { return set.tau * set.eta; }

typedef struct {
    Word high;
    Word low;
} Decomposed;

// Algorithm 36, of a number from -q to 2q - 1. The divisor 2 * gamma2 is 2^7 times 4092 or 1488, and the factors are
// 2^32 over those, rounded up. They are exact for anything below 2^20.
INLINE Decomposed mldsa_decompose(Word a, Set set) {
    const uint gamma2 = mldsa_gamma2(set);
    const Word r = ring_residue(a);
    const Word quotient = high_product((r + gamma2 - 1u) >> 7, set.high_values == 16 ? 1049602u : 2886403u);
    const Word wraps = sign_mask(set.high_values - 1u - quotient);
    const Decomposed parts = {quotient & ~wraps, r - quotient * (2 * gamma2) + wraps};
    return parts;
}

#endif

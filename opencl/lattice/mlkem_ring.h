// ML-KEM's products, noise and compression (FIPS 203 section 4). Constant time.
#ifndef CLHSM_PQ_MLKEM_RING_H
#define CLHSM_PQ_MLKEM_RING_H

#define RING_Q ((uint)CLHSM_MLKEM_Q)
#define RING_LAYERS 7

#include "hash/keccak.h"
#include "lattice/ring.h"

// A part of the sum of `count` products of transforms (algorithms 11 and 12), from -0.1q to 1.1q. No sum reaches
// 8 * 8.1q * q, which is below 2^30.
INLINE Sixteen mlkem_products(KeyPolys key, Rows vector, uint count, uint part, Factors factors) {
    Sixteen sum;
    Word wrapped[8];
    EACH(i, 16) sum.at[i] = wrapped[i / 2] = (Word)(0u);
    LOOP(index, count) {
        const Sixteen a = poly_load(poly_at(vector, index), part);
        EACH(pair, 8) {
            const Word even = key_coefficient(key, index, part, 2 * pair);
            const Word odd = key_coefficient(key, index, part, 2 * pair + 1);
            sum.at[2 * pair] += a.at[2 * pair] * even;
            sum.at[2 * pair + 1] += a.at[2 * pair] * odd + a.at[2 * pair + 1] * even;
            wrapped[pair] += a.at[2 * pair + 1] * odd;
        }
    }
    EACH(pair, 8) sum.at[2 * pair] += ring_times(wrapped[pair], factors, CLHSM_MLKEM_GAMMAS + 8 * part + pair);
    EACH(i, 16) sum.at[i] = ring_times(sum.at[i], factors, 0);
    return sum;
}

// The same, whole and transformed back.
INLINE void mlkem_multiply(Rows result, KeyPolys key, Rows vector, uint count, Factors factors) {
    LOOP(part, 16) ring_start_inverse(result, part, mlkem_products(key, vector, count, part, factors), factors);
    ring_finish_inverse(result, factors);
}

// PRF of equation 4.3, in up to 48 rows.
INLINE void mlkem_prf(Rows stream, Rows seed, uint nonce, uint eta) {
    sponge(stream, 16 * eta, seed, 8, (Word)(nonce | SHAKE_END << 8), SHAKE256_RATE);
}

INLINE Word ones_in_three_bits(Word a) { return a - (a >> 1) - (a >> 2); }

// Algorithm 8.
INLINE Sixteen mlkem_noise(Rows stream, uint part, uint eta) {
    Sixteen r = unpack(stream, part, 2 * eta);
    EACH(i, 16) r.at[i] = ones_in_three_bits(r.at[i] & ((1u << eta) - 1u)) - ones_in_three_bits(r.at[i] >> eta);
    return r;
}

INLINE void mlkem_transformed_noise(Rows poly, Rows stream, Rows seed, uint nonce, uint eta, Factors factors) {
    mlkem_prf(stream, seed, nonce, eta);
    LOOP(part, 16) poly_store(poly, part, mlkem_noise(stream, part, eta));
    ring_transform(poly, factors);
}

// Equation 4.7, of a number from -q to 2q - 1. A division could take a time that depends on it. The factor is 2^35 / q
// rounded up, by 2492 / q, and so gives the exact quotient of anything below 2^35 / 2492.
INLINE Word mlkem_compress(Word a, uint bits) {
    return high_product((ring_residue(a) << bits) + RING_Q / 2, 10321340) >> 3 & ((1u << bits) - 1u);
}

// Equation 4.8.
INLINE Word mlkem_decompress(Word a, uint bits) { return (a * RING_Q + (1u << (bits - 1))) >> bits; }

#endif

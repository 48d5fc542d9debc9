// Arithmetic modulo X^256 + 1 and RING_Q, and its transform in RING_LAYERS layers (FIPS 203 section 4.3, FIPS 204
// section 7.5). Define those two first. A coefficient is a signed word. Constant time.
#ifndef CLHSM_PQ_RING_H
#define CLHSM_PQ_RING_H

#include "lattice/packing.h"
#include "lattice/wide.h"

// As lattice/contract.h describes it.
typedef global const uint *Factors;

#ifdef CHECKING
INLINE bool lies_within(Word a, long least, long most) {
    const WordLanes all = {a};
    bool holds = true;
    EACH(lane, LANES) holds = holds && (int)LANE(all, lane) >= least && (int)LANE(all, lane) <= most;
    return holds;
}
#endif

// Shoup's multiplication. For any a the result lies between -e * q and (1 + e) * q, where e = |a| / 2^33.
INLINE Word ring_times(Word a, Factors factors, uint index) {
    return a * factors[2 * index] - high_product(a, factors[2 * index + 1]) * RING_Q;
}

// The least residue of a number from -q to 2q - 1.
INLINE Word ring_residue(Word a) {
    CHECK(lies_within(a, -(long)RING_Q, 2 * (long)RING_Q - 1));
    a += (sign_mask(a) & RING_Q) - RING_Q;
    return a + (sign_mask(a) & RING_Q);
}

// Layers of butterflies on coefficients that all lie under one node of the tree of roots.
INLINE Sixteen forward_layers(Sixteen a, Factors factors, uint node, int layers) {
    EACH(layer, 4)
        EACH(pair, 8) {
            const int gap = 8 >> layer;
            const int low = pair / gap * 2 * gap + pair % gap;
            if (layer >= layers) continue;
            const Word product = ring_times(a.at[low + gap], factors, (node << layer) + pair / gap);
            a.at[low + gap] = a.at[low] - product;
            a.at[low] += product;
        }
    return a;
}

INLINE Sixteen inverse_layers(Sixteen a, Factors factors, uint node, int layers) {
    EACH(step, 4)
        EACH(pair, 8) {
            const int layer = 3 - step;
            const int gap = 1 << step;
            const int low = pair / gap * 2 * gap + pair % gap;
            if (layer >= layers) continue;
            const Word difference = a.at[low] - a.at[low + gap];
            a.at[low] += a.at[low + gap];
            a.at[low + gap] = ring_times(difference, factors, CLHSM_INVERSE_ROOTS + (node << layer) + pair / gap);
        }
    return a;
}

// From magnitudes of at most q. Each layer adds at most 1.01q to them.
SHARED void ring_transform(Rows poly, Factors factors) {
    LOOP(column, 16) {
        Sixteen a;
        EACH(i, 16) a.at[i] = ROW(&ROW(poly, column), 16 * i);
        CHECKED(EACH(i, 16) CHECK(lies_within(a.at[i], -(long)RING_Q, RING_Q));)
        a = forward_layers(a, factors, 1, 4);
        EACH(i, 16) ROW(&ROW(poly, column), 16 * i) = a.at[i];
    }
    LOOP(part, 16) poly_store(poly, part, forward_layers(poly_load(poly, part), factors, 16 + part, RING_LAYERS - 4));
}

// The inverse transform starts on each part as a product gives it. Magnitudes double with each layer and must stay
// below 2^31, so ML-DSA's start at 0.65q or less.
INLINE void ring_start_inverse(Rows poly, uint part, Sixteen a, Factors factors) {
    CHECKED(EACH(i, 16) CHECK(lies_within(a.at[i], -5450000, 5450000));)
    poly_store(poly, part, inverse_layers(a, factors, 16 + part, RING_LAYERS - 4));
}

// The result lies from 0 to q for ML-KEM, and from -0.17q to 1.17q for ML-DSA.
INLINE void ring_finish_inverse(Rows poly, Factors factors) {
    LOOP(column, 16) {
        Sixteen a;
        EACH(i, 16) a.at[i] = ROW(&ROW(poly, column), 16 * i);
        a = inverse_layers(a, factors, 1, 4);
        EACH(i, 16) ROW(&ROW(poly, column), 16 * i) = ring_times(a.at[i], factors, CLHSM_INVERSE_ROOTS);
    }
}

// Polynomials of a key, `step` apart. A batch's items share them, unless each is making its own.
typedef struct {
    global const uint *shared;
    Rows own;
    uint is_own;
    uint step;
} KeyPolys;

INLINE KeyPolys shared_polys(global const uint *key, uint first, uint step) {
    const KeyPolys polys = {key + CLHSM_KEY_MATRIX + 256 * (ulong)first, 0, false, step};
    return polys;
}

INLINE KeyPolys own_polys(Rows tile, uint first) {
    const KeyPolys polys = {0, poly_at(&ROW(tile, CLHSM_KEY_MATRIX), first), true, 1};
    return polys;
}

INLINE Word key_coefficient(KeyPolys polys, uint index, uint part, int i) {
    const ulong start = 256 * index * polys.step + 16 * part;
    return polys.is_own ? ROW(polys.own, start + i) : (Word)(polys.shared[start + i]);
}

#endif

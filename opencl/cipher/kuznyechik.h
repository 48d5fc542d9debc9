// Kuznyechik's round (RFC 7801) on 32 blocks at once. Constant time.
#ifndef CLHSM_CIPHER_KUZNYECHIK_H
#define CLHSM_CIPHER_KUZNYECHIK_H

#include "base/packets.h"
#include "cipher/nibble_table.h"

// Element i is the standard's a_i, which is byte 15 - i of a block.
typedef struct {
    Planes a[16];
} Kuznyechik;

// Loops go through the state a byte at a time. Vector lanes keep it in memory, and index it. A GPU holds it in
// registers, which have no index, so there each step turns it by a byte. Unrolled loops would take LLVM minutes to
// compile.
#if LANES == 1
#define KUZNYECHIK_AT(step) 0
#else
#define KUZNYECHIK_AT(step) (step)
#endif

INLINE void kuznyechik_replace(Kuznyechik *state, int step, Planes byte) {
    if (LANES == 1) {
        EACH(k, 15) state->a[k] = state->a[k + 1];
    }
    state->a[LANES == 1 ? 15 : step] = byte;
}

// Pi takes the cosets of GF(16)* in GF(256) = GF(2)[x] / 0x11d to affine subspaces, each in the same way (Perrin,
// "Partitions in the S-box of Streebog and Kuznyechik", 2019). In coordinates (b, a) over GF(16), q = a / b names the
// coset. One half of the result depends on q alone, and the other on b times a factor that q gives. The subfield, where
// b is 0, has a table of its own. These two maps are the bases, of many that would do, which make the circuit small.
#define KUZNYECHIK_INTO_COSETS IMAGES(0x09, 0x44, 0x23, 0x41, 0x98, 0x85, 0x20, 0xd8)
#define KUZNYECHIK_OUT_OF_COSETS IMAGES(0x93, 0x01, 0x44, 0x0a, 0x10, 0x16, 0x20, 0x34)

INLINE Planes kuznyechik_pi(Planes x) {
    const Planes t = planes_map(x, KUZNYECHIK_INTO_COSETS, 0);
    const Gf16 b = planes_high(t);
    const Gf16 q = gf16_mul(planes_low(t), gf16_invert(b));
    const Gf16 within = nibble_table(0x092c84a5713def6bul, gf16_mul(b, nibble_table(0x1519356b2f778b25ul, q)));
    Planes y = planes_of_nibbles(nibble_table(0x24b860fc1da759e3ul, q), within);

    const Gf16 in_subfield = nibble_table(0x2640319fedab58c7ul, planes_low(t));
    const Planes correction = planes_of_nibbles(in_subfield, in_subfield);
    const Word b_is_set = t.plane[4] | t.plane[5] | t.plane[6] | t.plane[7];
    EACH(k, 4) y.plane[4 + k] ^= correction.plane[k] & ~b_is_set;
    return planes_map(y, KUZNYECHIK_OUT_OF_COSETS, 0xfc);
}

// x * a + b, modulo x^8 + x^7 + x^6 + x + 1.
INLINE Planes kuznyechik_horner(Planes a, Planes b) {
    EACH(k, 8) {
        if (k > 0) b.plane[k] ^= a.plane[k - 1];
        if (0xc3 >> k & 1) b.plane[k] ^= a.plane[7];
    }
    return b;
}

// Section 4.2's l, on a state whose a_0 is at `first`. Its coefficients are symmetric, and are taken a bit at a time.
INLINE Planes kuznyechik_l(const Kuznyechik *state, int first) {
#define A(index) state->a[(first + (index)) & 15]
    const Planes by_148 = planes_add(A(15), A(1));
    const Planes by_133 = planes_add(A(13), A(3));
    const Planes by_251 = A(8);
    const Planes bit_1 = planes_add(planes_add(A(11), A(5)), by_251);
    const Planes bit_6 = planes_add(planes_add(A(10), A(6)), bit_1);
    const Planes bit_2 = planes_add(by_148, by_133);
    Planes r = kuznyechik_horner(planes_add(bit_2, bit_6), bit_6);
    r = kuznyechik_horner(r, planes_add(planes_add(A(14), A(2)), by_251));
    r = kuznyechik_horner(r, planes_add(planes_add(A(12), A(4)), planes_add(by_148, by_251)));
    r = kuznyechik_horner(kuznyechik_horner(kuznyechik_horner(r, by_251), bit_2), bit_1);
    return kuznyechik_horner(r, planes_add(planes_add(planes_add(A(9), A(7)), A(0)), planes_add(by_133, by_251)));
#undef A
}

// Each new byte takes the place of the one that drops out, so after sixteen all are in order again.
SHARED void kuznyechik_mix(Kuznyechik *state) {
    ROLLED for (int step = 0; step < 16; step++)
        kuznyechik_replace(state, step, kuznyechik_l(state, KUZNYECHIK_AT(step)));
}

// The planes of a_i, where all 32 blocks are this one.
INLINE Planes kuznyechik_spread(const Block *block, int index) {
    const Word byte = block->word[3 - (index >> 2)] >> 8 * (3 - (index & 3));
    Planes r;
    EACH(b, 8) r.plane[b] = plane_of_bit(byte, b);
    return r;
}

// LSX
SHARED void kuznyechik_round(Kuznyechik *state, Block key) {
    ROLLED for (int step = 0; step < 16; step++) {
        kuznyechik_replace(
            state, step,
            kuznyechik_pi(planes_add(state->a[KUZNYECHIK_AT(step)], kuznyechik_spread(&key, KUZNYECHIK_AT(step)))));
        if (LANES == 1) {
            EACH(k, 4) key.word[3 - k] = key.word[3 - k] << 8 | key.word[(2 - k) & 3] >> 24;
        }
    }
    kuznyechik_mix(state);
}

#endif

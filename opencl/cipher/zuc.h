// ZUC (TS 35.222), and the ZUC-256 of 256-NEA6, which differs in how it starts. Constant time.
#ifndef CLHSM_CIPHER_ZUC_H
#define CLHSM_CIPHER_ZUC_H

#include "base/packets.h"
#include "cipher/nibble_table.h"

typedef struct {
    Word s[16]; // from 1 to 2^31 - 1, where the last stands for zero
    Word r1, r2;
} Zuc;

// S1 is inversion modulo x^8 + x^7 + x^3 + x + 1, and then an affine map. The first row holds the powers of that
// polynomial's root 0x8d in the tower. The second is the inverse of that map, followed by S1's matrix.
#define ZUC_INTO_TOWER IMAGES(0x01, 0x8d, 0xd4, 0xf3, 0xa7, 0x6a, 0x97, 0x91)
#define ZUC_OUT_OF_TOWER IMAGES(0x97, 0x4c, 0x80, 0x61, 0xa8, 0xfd, 0x0d, 0x48)
TABLE uint ZUC_128_D[16] = {0x44d7, 0x26bc, 0x626b, 0x135e, 0x5789, 0x35e2, 0x7135, 0x09af,
                            0x4d78, 0x2f13, 0x6bc4, 0x1af1, 0x5e26, 0x3c4d, 0x789a, 0x47ac};
TABLE uint ZUC_256_D[16] = {0x64, 0x43, 0x7b, 0x2a, 0x11, 0x05, 0x51, 0x42,
                            0x1a, 0x31, 0x18, 0x66, 0x14, 0x2e, 0x01, 0x5c};

// S0 is three Feistel rounds on nibbles, and a rotation by five bits, as its design report gives it.
INLINE Word zuc_s0(Word bytes) {
    const Planes x = planes_of_word(bytes);
    const Gf16 middle = gf16_add(planes_high(x), nibble_table(0x9f0eff2a040c7539ul, planes_low(x)));
    const Gf16 low = gf16_add(planes_low(x), nibble_table(0x8d6570c4b1eaf392ul, middle));
    const Planes y = planes_of_nibbles(gf16_add(middle, nibble_table(0x26a60daf33d509cdul, low)), low);
    Planes rotated;
    EACH(b, 8) rotated.plane[(b + 5) & 7] = y.plane[b];
    return word_of_planes(rotated);
}

INLINE Word zuc_s1(Word bytes) {
    return word_of_planes(
        planes_map(tower_invert(planes_map(planes_of_word(bytes), ZUC_INTO_TOWER, 0)), ZUC_OUT_OF_TOWER, 0x55));
}

// Modulo 2^31 - 1. It gives 0 only for 0 + 0.
INLINE Word zuc_add(Word a, Word b) { return ((a + b) & 0x7fffffffu) + ((a + b) >> 31); }
INLINE Word zuc_times_power(Word a, uint exponent) { return (a << exponent | a >> (31 - exponent)) & 0x7fffffffu; }

// The nonlinear function's output goes into the LFSR as far as `fed_back` has bits.
SHARED Word zuc_clock(Zuc *g, uint fed_back) {
    const Word x0 = (g->s[15] << 1 & 0xffff0000u) | (g->s[14] & 0xffffu);
    const Word x1 = g->s[11] << 16 | g->s[9] >> 15;
    const Word x2 = g->s[7] << 16 | g->s[5] >> 15;
    const Word x3 = g->s[2] << 16 | g->s[0] >> 15;
    const Word w = (x0 ^ g->r1) + g->r2;
    const Word w1 = g->r1 + x1;
    const Word w2 = g->r2 ^ x2;
    Word u = w1 << 16 | w2 >> 16;
    Word v = w2 << 16 | w1 >> 16;
    u ^= rotate_left(u, 2) ^ rotate_left(u, 10) ^ rotate_left(u, 18) ^ rotate_left(u, 24);
    v ^= rotate_left(v, 8) ^ rotate_left(v, 14) ^ rotate_left(v, 22) ^ rotate_left(v, 30);
    const Word odd_bytes = zuc_s0((u & 0xff00ff00u) | (v >> 8 & 0x00ff00ffu));
    const Word even_bytes = zuc_s1((u << 8 & 0xff00ff00u) | (v & 0x00ff00ffu));
    g->r1 = (odd_bytes & 0xff00ff00u) | (even_bytes >> 8 & 0x00ff00ffu);
    g->r2 = (odd_bytes << 8 & 0xff00ff00u) | (even_bytes & 0x00ff00ffu);

    Word next = zuc_add(g->s[0], zuc_times_power(g->s[0], 8));
    next = zuc_add(next, zuc_add(zuc_times_power(g->s[4], 20), zuc_times_power(g->s[10], 21)));
    next = zuc_add(next, zuc_add(zuc_times_power(g->s[13], 17), zuc_times_power(g->s[15], 15)));
    EACH(k, 15) g->s[k] = g->s[k + 1];
    g->s[15] = zuc_add(next, (w & fed_back) >> 1);
    return w ^ x3;
}

INLINE Word block_byte(Block a, int index) { return a.word[index >> 2 & 3] >> 8 * (index & 3) & 0xffu; }

// This includes the first working clock, whose word is dropped.
INLINE void zuc_start(Zuc *g, const Packets *p, bool has_long_key) {
    const Block key = packets_key(p, 0);
    if (has_long_key) {
        const Block rest = packets_key(p, 1);
        EACH(k, 16) {
            const bool has_iv = k >= 7 && k < 15;
            const Block source = has_iv ? p->iv : rest;
            const int index = has_iv ? k - 7 : k & 7;
            g->s[k] = block_byte(key, k) << 23 | ZUC_256_D[k] << 16 | block_byte(source, index) << 8 |
                      block_byte(source, index + 8);
        }
    } else {
        EACH(k, 16) g->s[k] = block_byte(key, k) << 23 | ZUC_128_D[k] << 8 | block_byte(p->iv, k);
    }
    g->r1 = g->r2 = 0u;
    ROLLED for (int left = has_long_key ? 48 : 32; left >= 0; left--) zuc_clock(g, left > 0 ? 0xffffffffu : 0);
}

// The next four words, as numbers.
INLINE Block zuc_words(Zuc *g) {
    Block r = {{0u, 0u, 0u, 0u}};
    ROLLED for (int k = 0; k < 4; k++) {
        const Block shifted = {{r.word[1], r.word[2], r.word[3], zuc_clock(g, 0)}};
        r = shifted;
    }
    return r;
}

#endif

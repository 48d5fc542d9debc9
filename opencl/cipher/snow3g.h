// SNOW 3G (TS 35.216). Constant time. It takes two clocks at once, as both need the S-boxes for values that are known
// before either.
#ifndef CLHSM_CIPHER_SNOW3G_H
#define CLHSM_CIPHER_SNOW3G_H

#include "base/packets.h"
#include "cipher/aes_sbox.h"

typedef struct {
    Word s[16];
    Word r1, r2, r3;
    Word spare; // a word of keystream that has been made and not yet taken
} Snow3g;

// The powers of 0x12, a root of x^8 + x^6 + x^5 + x^3 + 1 in the tower, and the inverse of that map.
#define SNOW3G_INTO_TOWER IMAGES(0x01, 0x12, 0x1b, 0x85, 0x17, 0x41, 0xd9, 0x20)
#define SNOW3G_OUT_OF_TOWER IMAGES(0x01, 0x7f, 0x13, 0x07, 0x7d, 0x80, 0x21, 0x1a)
// MULalpha and DIValpha (sections 3.4.2 and 3.4.3) are linear. These are their values at 1, 2, 4 and so on.
TABLE uint SNOW3G_TIMES_ALPHA[8] = {0xe19fcf13, 0x6b973726, 0xd6876e4c, 0x05a7dc98,
                                    0x0ae71199, 0x1467229b, 0x28ce449f, 0x50358897};
TABLE uint SNOW3G_OVER_ALPHA[8] = {0x180f40cd, 0x301e8033, 0x603ca966, 0xc078fbcc,
                                   0x29f05f31, 0x5249be62, 0xa492d5c4, 0xe18d0321};

// x + x^5 + x^7
INLINE Planes dickson_7(Planes x) {
    const Planes square = tower_square(x);
    return planes_add(x, tower_mul(tower_square(square), planes_add(x, tower_mul(x, square))));
}

// SQ is Dickson's polynomial of degree 49, plus 0x25, and those polynomials compose as their degrees multiply.
INLINE Planes snow3g_sq(Planes x) {
    return planes_map(dickson_7(dickson_7(planes_map(x, SNOW3G_INTO_TOWER, 0))), SNOW3G_OUT_OF_TOWER, 0x25);
}

// The linear half of S1 and S2 (section 3.3), whose fields differ.
INLINE WordPair snow3g_mix(Planes a, uint polynomial) {
    Planes pairs;
    EACH(b, 8) pairs.plane[b] = a.plane[b] ^ rotate_left(a.plane[b], 24);
    EACH(b, 8) {
        a.plane[b] = rotate_left(a.plane[b], 24) ^ rotate_left(pairs.plane[b], 16);
        if (b > 0) a.plane[b] ^= pairs.plane[b - 1];
        if (polynomial >> b & 1) a.plane[b] ^= pairs.plane[7];
    }
    return pair_of_planes(a);
}

INLINE Word snow3g_feedback(Word s0, Word s2, Word s11) {
    Word v = s0 << 8 ^ s2 ^ s11 >> 8;
    EACH(b, 8) v ^= (plane_of_bit(s0, 24 + b) & SNOW3G_TIMES_ALPHA[b]) ^ (plane_of_bit(s11, b) & SNOW3G_OVER_ALPHA[b]);
    return v;
}

// The FSM's output goes into the LFSR as far as `fed_back` has bits.
SHARED WordPair snow3g_clock_twice(Snow3g *g, uint fed_back) {
    const Word next_r1 = g->r2 + (g->r3 ^ g->s[5]);
    const WordPair r2 = snow3g_mix(aes_sbox(planes_of_pair(g->r1, next_r1)), 0x1b);
    const WordPair r3 = snow3g_mix(snow3g_sq(planes_of_pair(g->r2, r2.first)), 0x69);
    const Word first_f = (g->s[15] + g->r1) ^ g->r2;
    const Word first_v = snow3g_feedback(g->s[0], g->s[2], g->s[11]) ^ (first_f & fed_back);
    const Word second_f = (first_v + next_r1) ^ r2.first;
    const Word second_v = snow3g_feedback(g->s[1], g->s[3], g->s[12]) ^ (second_f & fed_back);
    const WordPair z = {first_f ^ g->s[0], second_f ^ g->s[1]};

    g->r1 = r2.first + (r3.first ^ g->s[6]);
    g->r2 = r2.second;
    g->r3 = r3.second;
    EACH(k, 14) g->s[k] = g->s[k + 2];
    g->s[14] = first_v;
    g->s[15] = second_v;
    return z;
}

// Section 4.1, and the first clock of 4.2, whose word is dropped. The key's and the IV's first words are k3 and IV3.
INLINE void snow3g_start(Snow3g *g, const Packets *p) {
    const Block key = block_swapped(packets_key(p, 0));
    const Block iv = block_swapped(p->iv);
    EACH(k, 16) g->s[k] = k & 4 ? key.word[3 - (k & 3)] : ~key.word[3 - (k & 3)];
    g->s[15] ^= iv.word[3];
    g->s[12] ^= iv.word[2];
    g->s[10] ^= iv.word[1];
    g->s[9] ^= iv.word[0];
    g->r1 = g->r2 = g->r3 = 0u;
    ROLLED for (int pair = 0; pair <= 16; pair++) g->spare = snow3g_clock_twice(g, pair < 16 ? 0xffffffffu : 0).second;
}

// The next four words, as numbers.
INLINE Block snow3g_words(Snow3g *g) {
    Block r = {{0u, 0u, 0u, 0u}};
    ROLLED for (int pair = 0; pair < 2; pair++) {
        const WordPair z = snow3g_clock_twice(g, 0);
        const Block shifted = {{r.word[2], r.word[3], g->spare, z.first}};
        r = shifted;
        g->spare = z.second;
    }
    return r;
}

#endif

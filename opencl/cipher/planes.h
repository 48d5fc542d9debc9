// Bitslicing: a word holds the same bit of 32 values, so that a table becomes a circuit, which takes constant time.
#ifndef CLHSM_CIPHER_PLANES_H
#define CLHSM_CIPHER_PLANES_H

#include "base/platform.h"

// For a loop over a state too large for a CPU's registers. A GPU holds it in its own only if every index is a constant.
// Vector lanes do better with a loop that stays in the cache of decoded instructions.
#if LANES == 1
#define EACH_IN_REGISTERS EACH
#else
#define EACH_IN_REGISTERS(index, limit) ROLLED for (int index = 0; index < (limit); index++)
#endif

// Plane b holds bit b of 32 bytes.
typedef struct {
    Word plane[8];
} Planes;

// Exchanges the index of a word with the index of a bit in its bytes. It is its own inverse.
INLINE Planes planes_transpose(Planes a) {
    EACH(level, 3) {
        const uint distance = 1u << level;
        const uint lower_bits = level == 0 ? 0x55555555u : level == 1 ? 0x33333333u : 0x0f0f0f0fu;
        EACH(k, 8)
            if (!(k & distance)) {
                const Word moved = (a.plane[k] >> distance ^ a.plane[k | distance]) & lower_bits;
                a.plane[k | distance] ^= moved;
                a.plane[k] ^= moved << distance;
            }
    }
    return a;
}

// Eight bytes as one constant. Mesa would read a table that is passed by its address only when the kernel runs.
#define IMAGES(a, b, c, d, e, f, g, h) ((ulong)FOUR_IMAGES(e, f, g, h) << 32 | FOUR_IMAGES(a, b, c, d))
#define FOUR_IMAGES(a, b, c, d) ((uint)(a) | (uint)(b) << 8 | (uint)(c) << 16 | (uint)(d) << 24)

// The affine map that takes each bit to its image, and then adds a constant.
INLINE Planes planes_map(Planes a, ulong images, uint addend) {
    Planes r;
    EACH(out, 8) {
        r.plane[out] = (Word)(0u - (addend >> out & 1));
        EACH(in, 8)
            if (images >> (8 * in + out) & 1) r.plane[out] ^= a.plane[in];
    }
    return r;
}

INLINE Planes planes_add(Planes a, Planes b) {
    EACH(k, 8) a.plane[k] ^= b.plane[k];
    return a;
}

// All ones if that bit of the word is set.
INLINE Word plane_of_bit(Word a, uint bit) {
    return REINTERPRET(REINTERPRET(a << (31 - bit), int, SignedWord) >> 31, uint, Word);
}

// The planes of one word's four bytes, and the way back. The planes' other bits are of no use.
INLINE Planes planes_of_word(Word a) {
    Planes r;
    EACH(b, 8) r.plane[b] = a >> b;
    return r;
}
INLINE Word planes_word(Planes a, uint used_bits, uint first, uint step) {
    Word r = 0u;
    UNROLLED for (uint b = 0; b < 8; b += step) r |= (a.plane[first + b] & used_bits) << b;
    return r;
}
INLINE Word word_of_planes(Planes a) { return planes_word(a, 0x01010101u, 0, 1); }

typedef struct {
    Word first, second;
} WordPair;

// Exchanges the first's odd bits with the second's even ones.
INLINE WordPair pair_transpose(Word first, Word second) {
    const Word moved = (first >> 1 ^ second) & 0x55555555u;
    const WordPair r = {first ^ moved << 1, second ^ moved};
    return r;
}

// The same for the eight bytes of two words.
INLINE Planes planes_of_pair(Word first, Word second) {
    const WordPair bits = pair_transpose(first, second);
    Planes r;
    EACH(b, 8) r.plane[b] = (b & 1 ? bits.second : bits.first) >> (b & 6);
    return r;
}
INLINE WordPair pair_of_planes(Planes a) {
    return pair_transpose(planes_word(a, 0x03030303u, 0, 2), planes_word(a, 0x03030303u, 1, 2));
}

// Turns 32 words into their 32 planes, or back.
SHARED void transpose_32(Word *words) {
    EACH(level, 5) {
        const uint distance = 1u << level;
        const uint lower_bits = 0xffffffffu / ((1u << distance) + 1u);
        EACH(k, 32)
            if (!(k & distance)) {
                const Word a = words[k];
                const Word b = words[k | distance];
                words[k] = (a & lower_bits) | (b << distance & ~lower_bits);
                words[k | distance] = (a >> distance & lower_bits) | (b & ~lower_bits);
            }
    }
}

#endif

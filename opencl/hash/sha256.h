// SHA-256 (FIPS 180-4 section 6.2). Constant time but for the message's length.
#ifndef CLHSM_HASH_SHA256_H
#define CLHSM_HASH_SHA256_H

#include "base/bytes.h"

// The first 32 bits of the fractions of the first primes' square roots and cube roots.
TABLE uint SHA256_INITIAL[8] = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
                                0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};
TABLE uint SHA256_ROUND_CONSTANTS[64] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2};

// The running state, and the digest as big-endian words.
typedef struct {
    Word word[8];
} Sha256;

typedef struct {
    Word word[16];
} Sha256Block;

INLINE Sha256 sha256_start(void) {
    Sha256 r;
    EACH(k, 8) r.word[k] = (Word)(SHA256_INITIAL[k]);
    return r;
}

INLINE Word rotate_right(Word a, uint bits) { return rotate_left(a, 32u - bits); }

INLINE void sha256_round(Sha256 *state, Word addend) {
    Word *s = state->word;
    const Word t1 = s[7] + (rotate_right(s[4], 6) ^ rotate_right(s[4], 11) ^ rotate_right(s[4], 25)) +
                    (s[6] ^ (s[4] & (s[5] ^ s[6]))) + addend;
    const Word t2 = (rotate_right(s[0], 2) ^ rotate_right(s[0], 13) ^ rotate_right(s[0], 22)) +
                    ((s[0] & s[1]) | (s[2] & (s[0] | s[1])));
    EACH(k, 7) s[7 - k] = s[6 - k];
    s[4] += t1;
    s[0] = t1 + t2;
}

INLINE void sha256_next_schedule(Sha256Block *block) {
    Word *w = block->word;
    EACH(t, 16) {
        const Word far = w[(t + 1) % 16];
        const Word near = w[(t + 14) % 16];
        w[t] += (rotate_right(far, 7) ^ rotate_right(far, 18) ^ far >> 3) + w[(t + 9) % 16] +
                (rotate_right(near, 17) ^ rotate_right(near, 19) ^ near >> 10);
    }
}

SHARED Sha256 sha256_compress(Sha256 state, Sha256Block block) {
    Sha256 working = state;
    ROLLED for (int first = 0; first < 64; first += 16) {
        if (first > 0) sha256_next_schedule(&block);
        EACH(t, 16) sha256_round(&working, block.word[t] + SHA256_ROUND_CONSTANTS[first + t]);
    }
    EACH(k, 8) state.word[k] += working.word[k];
    return state;
}

// Hashes and pads the rest of a message, of which `state` has taken `hashed` bytes in whole blocks.
INLINE Sha256 sha256_finish(Sha256 state, uint hashed, Bytes rest) {
    const Word last_block = (rest.size.all + 8u) >> 6;
    const uint blocks = (bytes_longest(rest) + 8) / 64 + 1;
    Sha256 digest = state;
    ROLLED for (uint index = 0; index < blocks; index++) {
        const Mask last = mask_if(is_equal(last_block, (Word)(index)));
        Sha256Block block;
        EACH(t, 16) block.word[t] = bytes_padded_word(rest, 64 * index + 4 * t, 0x80);
        block.word[15] |= last.bits & (rest.size.all + hashed) << 3;
        state = sha256_compress(state, block);
        EACH(k, 8) digest.word[k] = word_select(last, state.word[k], digest.word[k]);
    }
    return digest;
}

#endif

// AES-128 encryption (FIPS 197) of one block under a key that is used once or a few times. Constant time.
//
// Each byte of a plane is a row, the first at the top. Its low four bits are the state's columns and its high four
// are the round key's, so one pass through the S-box serves both the round and the key schedule.
#ifndef CLHSM_CIPHER_AES128_H
#define CLHSM_CIPHER_AES128_H

#include "cipher/aes_round.h"

#define AES_STATE_BITS 0x0f0f0f0fu

// Four columns, as big-endian words.
typedef struct {
    Word word[4];
} AesBlock;

INLINE Word aes_shift_rows(Word plane) {
    const Word twice = (plane & AES_STATE_BITS) * 0x11u;
    return (twice & 0x0f000000u) | (twice >> 1 & 0x000f0000u) | (twice >> 2 & 0x00000f00u) | (twice >> 3 & 0x0000000fu);
}

// One plane of the next round key, from the substituted last column of this one.
INLINE Word aes_next_key(Word key, Word substituted, uint round_constant_bit) {
    key ^= (rotate_left(substituted, 8) >> 3 & 0x10101010u) ^ round_constant_bit << 28;
    key ^= key << 1 & 0xe0e0e0e0u;
    return key ^ (key << 2 & 0xc0c0c0c0u);
}

INLINE AesBlock aes128_encrypt(AesBlock key, AesBlock block) {
    Planes both;
    EACH(k, 4) {
        both.plane[k] = block.word[k] ^ key.word[k];
        both.plane[k + 4] = key.word[k];
    }
    both = planes_transpose(both);

    uint round_constant = 1;
    ROLLED for (int round_number = 1; round_number <= 10; round_number++) {
        const Planes substituted = aes_sbox(both);
        Planes state;
        EACH(b, 8) state.plane[b] = aes_shift_rows(substituted.plane[b]);
        if (round_number < 10) state = aes_mix_columns(state);
        EACH(b, 8) {
            const Word next =
                aes_next_key(both.plane[b] & ~AES_STATE_BITS, substituted.plane[b], round_constant >> b & 1);
            both.plane[b] = (state.plane[b] ^ next >> 4) | next;
        }
        round_constant = round_constant << 1 ^ (round_constant >> 7) * 0x11b;
    }

    both = planes_transpose(both);
    EACH(k, 4) block.word[k] = both.plane[k];
    return block;
}

#endif

// AES decryption (FIPS 197 section 5.3) of two blocks at once under one expanded key, and the unwrapping of two
// 16-byte keys (RFC 5649) with it. Constant time.
//
// The planes are those of aes128.h, but the high four bits of each row are a second state.
#ifndef CLHSM_CIPHER_AES_UNWRAP_H
#define CLHSM_CIPHER_AES_UNWRAP_H

#include "base/mask.h"
#include "cipher/aes128.h"

typedef struct {
    global const uint *planes; // eight for each round key
    uint rounds;
} AesSchedule;

INLINE Word aes_unshift_rows(Word plane) {
    plane = (plane & 0xff00ff00u) | (plane << 1 & 0x00ee00eeu) | (plane >> 3 & 0x00110011u);
    return (plane & 0xffff0000u) | (plane << 2 & 0x0000ccccu) | (plane >> 2 & 0x00003333u);
}

// The inverse is MixColumns after a multiplication by 4x^2 + 5: row r gains 4 * (a[r] + a[r + 2]).
INLINE Planes aes_unmix_columns(Planes a) {
    Planes sums;
    EACH(b, 8) sums.plane[b] = a.plane[b] ^ rotate_left(a.plane[b], 16);
    EACH(b, 8) {
        if (b > 1) a.plane[b] ^= sums.plane[b - 2];
        if (0x1b >> b & 1) a.plane[b] ^= sums.plane[6];
        if (0x36 >> b & 1) a.plane[b] ^= sums.plane[7];
    }
    return aes_mix_columns(a);
}

// Words 0 to 3 are one block, and words 4 to 7 the other.
INLINE Planes aes_decrypt_two(AesSchedule key, Planes blocks) {
    Planes state = planes_transpose(blocks);
    EACH(b, 8) state.plane[b] ^= key.planes[8 * key.rounds + b];
    ROLLED for (int round_number = (int)key.rounds - 1; round_number >= 0; round_number--) {
        state = aes_inverse_sbox(state);
        EACH(b, 8) state.plane[b] = aes_unshift_rows(state.plane[b]) ^ key.planes[8 * round_number + b];
        if (round_number > 0) state = aes_unmix_columns(state);
    }
    return planes_transpose(state);
}

// Three 64-bit halves: before unwrapping the ciphertext, and after it the check value and the key.
typedef struct {
    Word word[6];
} Wrapped;

typedef struct {
    Wrapped of[2];
} WrappedPair;

// The steps take the key's halves in turn, so each step swaps them.
INLINE WrappedPair aes_unwrap_two(AesSchedule key, WrappedPair pair) {
    ROLLED for (uint step = 12; step > 0; step--) {
        Planes blocks;
        EACH(which, 2) {
            EACH(k, 2) {
                blocks.plane[4 * which + k] = pair.of[which].word[k] ^ (k == 1 ? step : 0u);
                blocks.plane[4 * which + 2 + k] = pair.of[which].word[4 + k];
            }
        }
        blocks = aes_decrypt_two(key, blocks);
        EACH(which, 2) {
            EACH(k, 2) pair.of[which].word[4 + k] = pair.of[which].word[2 + k];
            EACH(k, 4) pair.of[which].word[k] = blocks.plane[4 * which + k];
        }
    }
    return pair;
}

// 1 or 0.
INLINE Word unwrapped_is_sound(Wrapped a) { return is_zero((a.word[0] ^ 0xa65959a6u) | (a.word[1] ^ 16u)); }

#endif

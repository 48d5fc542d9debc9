// AES decryption (FIPS 197 section 5.3) of two blocks at once under one expanded key, and the unwrapping of two
// keys (RFC 5649) with it. Constant time.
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

// The same with five halves.
typedef struct {
    Word word[10];
} LongWrapped;

typedef struct {
    LongWrapped of[2];
} LongPair;

// The second key has 32 bytes. So has the first if `is_long` is 1, and otherwise it has 16 and sits out half the steps.
INLINE LongPair aes_unwrap_two_long(AesSchedule key, LongPair pair, Word is_long) {
    ROLLED for (uint step = 24; step > 0; step--) {
        Planes blocks;
        EACH(which, 2) {
            const Mask has_four = mask_if(which == 0 ? is_long : (Word)(1u));
            EACH(k, 2) {
                blocks.plane[4 * which + k] = pair.of[which].word[k] ^ (k == 1 ? step : 0u);
                blocks.plane[4 * which + 2 + k] =
                    word_select(has_four, pair.of[which].word[8 + k], pair.of[which].word[4 + k]);
            }
        }
        blocks = aes_decrypt_two(key, blocks);
        EACH(which, 2) {
            const Mask moves = mask_if(which == 0 ? is_long | (step <= 12 ? 1u : 0u) : (Word)(1u));
            EACH(back, 10) {
                const int k = 9 - back;
                const Word next = k < 4 ? blocks.plane[4 * which + (k & 3)] : pair.of[which].word[(k + 8) % 10];
                pair.of[which].word[k] = word_select(moves, next, pair.of[which].word[k]);
            }
        }
    }
    return pair;
}

// 1 if the first two words that have been unwrapped are those of a key of so many bytes, or else 0.
INLINE Word is_check_value(Word first, Word second, Word size) {
    return is_zero((first ^ 0xa65959a6u) | (second ^ size));
}

#endif

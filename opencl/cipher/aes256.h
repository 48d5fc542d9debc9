// AES-256 encryption (FIPS 197) of one block, with the key schedule beside it as in aes128.h. Constant time.
#ifndef CLHSM_CIPHER_AES256_H
#define CLHSM_CIPHER_AES256_H

#include "cipher/aes128.h"

INLINE AesBlock aes256_encrypt(AesBlock first_half, AesBlock second_half, AesBlock block) {
    Planes both;
    Planes other; // the round key before the one in `both`; at the start, the one after it
    EACH(k, 4) {
        both.plane[k] = block.word[k] ^ first_half.word[k];
        both.plane[k + 4] = first_half.word[k];
        other.plane[k] = (Word)(0u);
        other.plane[k + 4] = second_half.word[k];
    }
    both = planes_transpose(both);
    other = planes_transpose(other);

    ROLLED for (uint round_number = 1; round_number <= 14; round_number++) {
        const Planes substituted = aes_sbox(both);
        Planes state;
        EACH(b, 8) state.plane[b] = aes_shift_rows(substituted.plane[b]);
        if (round_number < 14) state = aes_mix_columns(state);
        EACH(b, 8) {
            // An odd round's key has no rotation and no constant.
            const bool is_odd = round_number % 2 == 1;
            const Word source = is_odd ? rotate_left(substituted.plane[b], 24) : substituted.plane[b];
            const Word made = aes_next_key(other.plane[b], source, round_number == 2u * b + 2 ? 1 : 0);
            const Word next = round_number == 1 ? other.plane[b] : made;
            other.plane[b] = both.plane[b] & ~AES_STATE_BITS;
            both.plane[b] = (state.plane[b] ^ next >> 4) | next;
        }
    }

    both = planes_transpose(both);
    EACH(k, 4) block.word[k] = both.plane[k];
    return block;
}

#endif

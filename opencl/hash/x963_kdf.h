// The ANSI X9.63 KDF (SEC 1 section 3.6.1) with SHA-256, for a 32-byte secret and an ephemeral public key as the
// shared info. Constant time.
#ifndef CLHSM_HASH_X963_KDF_H
#define CLHSM_HASH_X963_KDF_H

#include "hash/sha256.h"

// SHA-256(secret || counter || format || key), where a format of zero is left out. Numbers are big-endian.
INLINE Sha256 x963_kdf_block(Number secret, uint counter, Word format, Number key) {
    const Mask has_format = mask_if(is_zero(format) ^ 1u);
    Word message[32];
    EACH(k, 32) message[k] = (Word)(0u);
    EACH(k, 8) message[k] = secret.word[7 - k];
    message[8] = (Word)(counter);
    Word previous = format;
    EACH(k, 9) {
        const Word word = k < 8 ? key.word[(7 - k) & 7] : (Word)(0x80000000u);
        message[9 + k] = word_select(has_format, previous << 24 | word >> 8, word);
        previous = word;
    }
    message[31] = (has_format.bits & 8u) + 8u * (32 + 4 + 32);

    Sha256 state = sha256_start();
    EACH(index, 2) {
        Sha256Block block;
        EACH(k, 16) block.word[k] = message[16 * index + k];
        state = sha256_compress(state, block);
    }
    return state;
}

#endif

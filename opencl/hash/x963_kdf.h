// The ANSI X9.63 KDF (SEC 1 section 3.6.1) with SHA-256, for a 32-byte secret and an ephemeral public key as the
// shared info. Constant time.
#ifndef CLHSM_HASH_X963_KDF_H
#define CLHSM_HASH_X963_KDF_H

#include "hash/sha256.h"

// SHA-256(secret || counter || format || key), where a format of zero is left out. Numbers are big-endian.
INLINE Sha256 x963_kdf_block(Number secret, uint counter, Word format, Number key) {
    const Mask has_format = mask_if(is_zero(format) ^ 1u);
    Sha256Block first;
    Sha256Block second;
    EACH(k, 16) second.word[k] = (Word)(0u);
    EACH(k, 8) first.word[k] = secret.word[7 - k];
    first.word[8] = (Word)(counter);
    Word previous = format;
    EACH(k, 9) {
        const Word word = k < 8 ? key.word[(7 - k) & 7] : (Word)(0x80000000u);
        const Word placed = word_select(has_format, previous << 24 | word >> 8, word);
        if (k < 7)
            first.word[(9 + k) % 16] = placed;
        else
            second.word[(9 + k) % 16] = placed;
        previous = word;
    }
    second.word[15] = (has_format.bits & 8u) + 8u * (32 + 4 + 32);
    return sha256_compress(sha256_compress(sha256_start(), first), second);
}

#endif

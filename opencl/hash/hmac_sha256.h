// HMAC-SHA-256 (FIPS 198-1) with a 32-byte key. Constant time but for the message's length.
#ifndef CLHSM_HASH_HMAC_SHA256_H
#define CLHSM_HASH_HMAC_SHA256_H

#include "hash/sha256.h"

#define HMAC_INNER_PAD 0x36363636u
#define HMAC_OUTER_PAD 0x5c5c5c5cu

INLINE Sha256 hmac_start(Sha256 key, uint pad) {
    Sha256Block block;
    EACH(k, 8) {
        block.word[k] = key.word[k] ^ pad;
        block.word[k + 8] = (Word)(pad);
    }
    return sha256_compress(sha256_start(), block);
}

INLINE Sha256 hmac_finish(Sha256 outer, Sha256 inner) {
    Sha256Block block;
    EACH(k, 8) {
        block.word[k] = inner.word[k];
        block.word[k + 8] = (Word)(0u);
    }
    block.word[8] = (Word)(0x80000000u);
    block.word[15] = (Word)(8u * (64 + 32));
    return sha256_compress(outer, block);
}

INLINE Sha256 hmac_sha256(Sha256 key, Bytes message) {
    const Sha256 inner = sha256_finish(hmac_start(key, HMAC_INNER_PAD), 64, message);
    return hmac_finish(hmac_start(key, HMAC_OUTER_PAD), inner);
}

#endif

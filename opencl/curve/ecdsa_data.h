// The number e that ECDSA makes of an item's data (FIPS 186-5 section 6.4.1).
#ifndef CLHSM_CURVE_ECDSA_DATA_H
#define CLHSM_CURVE_ECDSA_DATA_H

#include "hash/sha256.h"

INLINE Number number_of_sha256(Sha256 digest) {
    Number r;
    EACH(k, 8) r.word[k] = digest.word[7 - k];
    return r;
}

INLINE Number number_of_message(Bytes message) { return number_of_sha256(sha256_finish(sha256_start(), 0, message)); }

// Its leftmost 256 bits, or the whole of a shorter one.
INLINE Number number_of_digest(Bytes digest) {
    Number e;
    EACH(k, 8) {
        WordLanes words;
        ROLLED for (int lane = 0; lane < LANES; lane++) {
            global const uchar *bytes = digest.base + LANE(digest.offset, lane);
            const int end = (LANE(digest.size, lane) < 32 ? (int)LANE(digest.size, lane) : 32) - 4 * k;
            uint word = 0;
            EACH(i, 4)
                if (end - i > 0) word |= (uint)bytes[end - i - 1] << 8 * i;
            LANE(words, lane) = word;
        }
        e.word[k] = words.all;
    }
    return e;
}

#endif

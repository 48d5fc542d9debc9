// Products of polynomials over GF(2), from integer products. Constant time.
#ifndef CLHSM_HASH_CARRYLESS_H
#define CLHSM_HASH_CARRYLESS_H

#include "base/platform.h"

// With only every fourth bit of each operand, at most eight ones meet in a place, so carries stay in the gaps.
SHARED Long carryless_32(Word a, Word b) {
    Long product = 0ul;
    EACH(place, 4) {
        Long sum = 0ul;
        EACH(k, 4) sum ^= zero_extend(a & 0x11111111u << k) * zero_extend(b & 0x11111111u << ((place - k) & 3));
        product |= sum & 0x1111111111111111ul << place;
    }
    return product;
}

typedef struct {
    Long low, high;
} Wide;

INLINE Long long_of(Word high, Word low) { return zero_extend(high) << 32 | zero_extend(low); }

// Karatsuba's method.
INLINE Wide carryless_64(Long a, Long b) {
    const Long low = carryless_32(low_word(a), low_word(b));
    const Long high = carryless_32(low_word(a >> 32), low_word(b >> 32));
    const Long middle = carryless_32(low_word(a ^ a >> 32), low_word(b ^ b >> 32)) ^ low ^ high;
    const Wide r = {low ^ middle << 32, high ^ middle >> 32};
    return r;
}

#endif

// Unsigned 256-bit integers: scalars, and field elements on their way in and out. Constant time.
#ifndef CLHSM_BASE_NUMBER_H
#define CLHSM_BASE_NUMBER_H

#include "base/mask.h"

typedef struct {
    Word word[8]; // least significant first
} Number;

INLINE Number number_constant(constant uint *words) {
    Number r;
    EACH(k, 8) r.word[k] = (Word)(words[k]);
    return r;
}

INLINE Number number_small(uint value) {
    Number r;
    EACH(k, 8) r.word[k] = (Word)(k == 0 ? value : 0u);
    return r;
}

// Sets *sum to a + b modulo 2^256 and returns the carry.
INLINE Word number_add(Number *sum, Number a, Number b) {
    Long carry = (Long)(0ul);
    EACH(k, 8) {
        carry += zero_extend(a.word[k]) + zero_extend(b.word[k]);
        sum->word[k] = low_word(carry);
        carry >>= 32;
    }
    return low_word(carry);
}

// Sets *difference to a - b modulo 2^256 and returns the borrow.
INLINE Word number_subtract(Number *difference, Number a, Number b) {
    Long borrow = (Long)(0ul);
    EACH(k, 8) {
        borrow = zero_extend(a.word[k]) - zero_extend(b.word[k]) - borrow;
        difference->word[k] = low_word(borrow);
        borrow >>= 63;
    }
    return low_word(borrow);
}

INLINE Word number_is_less(Number a, Number b) {
    Number unused;
    return number_subtract(&unused, a, b);
}

INLINE Word number_is_equal(Number a, Number b) {
    Word difference = (Word)(0u);
    EACH(k, 8) difference |= a.word[k] ^ b.word[k];
    return is_zero(difference);
}

INLINE Word number_is_zero(Number a) { return number_is_equal(a, number_small(0)); }

INLINE Number number_select(Mask mask, Number if_set, Number if_clear) {
    EACH(k, 8) if_set.word[k] = word_select(mask, if_set.word[k], if_clear.word[k]);
    return if_set;
}

// Removes and returns the top bit. Shifting keeps a scalar in registers, where indexing would put it in memory.
INLINE Word number_pop_top(Number *a) {
    const Word top = a->word[7] >> 31;
    EACH(k, 7) a->word[7 - k] = a->word[7 - k] << 1 | a->word[6 - k] >> 31;
    a->word[0] <<= 1;
    return top;
}

// Removes and returns the low bits, 1 to 31 of them.
INLINE Word number_pop_low(Number *a, uint bits) {
    const Word low = a->word[0] & ((1u << bits) - 1u);
    EACH(k, 7) a->word[k] = a->word[k] >> bits | a->word[k + 1] << (32u - bits);
    a->word[7] >>= bits;
    return low;
}

// The number that the same 32 bytes give when read in the other byte order.
INLINE Number number_reverse_bytes(Number a) {
    Number r;
    EACH(k, 8) {
        const Word word = a.word[7 - k];
        r.word[k] = (rotate_left(word, 8) & 0x00ff00ffu) | (rotate_left(word, 24) & 0xff00ff00u);
    }
    return r;
}

#endif

// Words as signed numbers, and their products in 64 bits. Constant time.
#ifndef CLHSM_PQ_WIDE_H
#define CLHSM_PQ_WIDE_H

#include "base/platform.h"

// All ones if it is negative. This is too frequent for mask_if. Only scalar code for a CPU could be given a branch.
INLINE Word sign_mask(Word a) {
    Word mask = shift_signed(a, 31);
#if defined(NATIVE) && LANES == 1
    __asm__("" : "+r"(mask));
#endif
    return mask;
}

#if defined(NATIVE) && LANES > 1
// A CPU multiplies every other lane where it lies, and would need slow shuffles to widen them in order.
typedef long Pairs __attribute__((ext_vector_type(LANES / 2)));
typedef ulong PairBits __attribute__((ext_vector_type(LANES / 2)));

typedef struct {
    Pairs even;
    Pairs odd;
} Wide;

INLINE Pairs even_lanes(Word a) { return __builtin_astype(__builtin_astype(a, PairBits) << 32, Pairs) >> 32; }
INLINE Pairs odd_lanes(Word a) { return even_lanes(__builtin_astype(__builtin_astype(a, PairBits) >> 32, Word)); }

INLINE Wide wide_times(Word a, Word b) {
    const Wide r = {even_lanes(a) * even_lanes(b), odd_lanes(a) * odd_lanes(b)};
    return r;
}

INLINE Wide wide_add(Wide a, Wide b) {
    const Wide r = {a.even + b.even, a.odd + b.odd};
    return r;
}

INLINE Word wide_low(Wide a) {
    return __builtin_astype(
        (__builtin_astype(a.even, PairBits) & 0xfffffffful) | __builtin_astype(a.odd, PairBits) << 32, Word);
}

INLINE Word wide_high(Wide a) {
    return __builtin_astype(
        __builtin_astype(a.even, PairBits) >> 32 | (__builtin_astype(a.odd, PairBits) & ~0xfffffffful), Word);
}
#else
typedef Long Wide;

INLINE Wide wide_times(Word a, Word b) { return sign_extend(a) * sign_extend(b); }
INLINE Wide wide_add(Wide a, Wide b) { return a + b; }
INLINE Word wide_low(Wide a) { return low_word(a); }
INLINE Word wide_high(Wide a) { return low_word(a >> 32); }
#endif

// a * b / 2^32, rounded down.
INLINE Word high_product(Word a, uint b) { return wide_high(wide_times(a, (Word)(b))); }

#endif

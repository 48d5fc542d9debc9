// Choosing without branching. Lanes need it to differ from each other, and secrets need it to stay secret.
#ifndef CLHSM_BASE_MASK_H
#define CLHSM_BASE_MASK_H

#include "base/platform.h"

// All ones or all zeros in each lane.
typedef struct {
    Word bits;
} Mask;

// The only way to make a Mask from data. A compiler that can see that a word has two possible values turns
// masking back into a branch, so the word passes through a volatile, or is mixed with a zero that it does not know.
INLINE Mask mask_if(Word bit) {
#if NO_STACK && LANES == 1
    const Word hidden = UNKNOWN_ZERO - bit;
#else
    volatile Word hidden = (Word)(0u) - bit;
#endif
    const Mask mask = {hidden};
    return mask;
}

// These give 1 or 0. OpenCL's own comparisons give 1 for scalars but -1 for vectors.
INLINE Word is_zero(Word a) { return (~a & (a - 1u)) >> 31; }
INLINE Word is_equal(Word a, Word b) { return is_zero(a ^ b); }

INLINE Word word_select(Mask mask, Word if_set, Word if_clear) { return if_clear ^ (mask.bits & (if_set ^ if_clear)); }

#endif

// Adding a multiple of P-256's generator from the table that contract.h describes.
// Addresses depend on the scalar, so this is for public scalars only.
#ifndef CLHSM_CURVE_P256_GENERATOR_H
#define CLHSM_CURVE_P256_GENERATOR_H

#include "curve/p256_point.h"

INLINE Element generator_coordinate(global const uint *table, Word offset) {
    const WordLanes offsets = {offset};
    Number stored;
    EACH(k, 8) {
        WordLanes words;
        EACH(lane, LANES) words.lane[lane] = table[offsets.lane[lane] + k];
        stored.word[k] = words.all;
    }
    return fe_stored(stored);
}

// sum + scalar * G
INLINE Point point_add_generator_multiple(Point sum, Number scalar, global const uint *table) {
    const uint entries = CLHSM_GENERATOR_ENTRIES;
    Word borrowed = (Word)(0u);
    ROLLED for (uint window = 0; window < CLHSM_GENERATOR_WINDOWS; window++) {
        // A digit above `entries` is taken as negative, and the next window makes up for it.
        const Word digit = number_pop_low(&scalar, CLHSM_GENERATOR_WINDOW_BITS) + borrowed;
        borrowed = ((Word)(entries)-digit) >> 31;
        const Mask negative = mask_if(borrowed);
        const Word size = word_select(negative, (Word)(2 * entries) - digit, digit);

        const Word offset = (((size - 1u) & (entries - 1)) + window * entries) * 16u;
        AffinePoint term = {generator_coordinate(table, offset), generator_coordinate(table, offset + 8u)};
        term.y = fe_select(negative, fe_negate(term.y), term.y);
        sum = point_select(mask_if(is_zero(size)), sum, point_add_affine(sum, term));
    }
    return sum;
}

#endif

// Division with one inversion for many items (Montgomery's trick). Include a field first. Constant time.
#ifndef CLHSM_FIELD_DIVIDE_H
#define CLHSM_FIELD_DIVIDE_H

#include "base/stage.h"

#if FIELD_U52
#include "field/invert_lone.h"
#endif

// a^(modulus - 2), two bits at a time, or a byte that is all ones.
// The branches depend on that public exponent alone.
INLINE Element fe_invert(Element a) {
    const Element squared = fe_square(a);
    const Element cubed = fe_times(squared, a);
    Element ones = cubed;
    ROLLED for (int run = 2; run < 8; run *= 2) ones = fe_times(fe_square_times(ones, run), ones);

    Element r = fe_one();
    ROLLED for (int bit = 256; bit > 0;) {
        const bool is_ones = bit % 8 == 0 && (INVERSE_EXPONENT[(bit - 8) / 32] >> (bit - 8) % 32 & 0xff) == 0xff;
        const int width = is_ones ? 8 : 2;
        bit -= width;
        const uint digit = INVERSE_EXPONENT[bit / 32] >> bit % 32 & 3;
        r = fe_square_times(r, width);
        Element factor = is_ones ? ones : cubed;
        if (digit == 1) factor = a;
        if (digit == 2) factor = squared;
        if (digit != 0) r = fe_times(r, factor);
    }
    return r;
}

// Divides `numerators` numbers of each item, from ROW_QUOTIENT on, by the item's ROW_DENOMINATOR. A worker takes
// every `workers`-th group. The inputs may share any factor, and the quotients are plain least residues.
//
// One zero would spoil the product that all of a worker's items share. It is replaced by one, and its own item
// fails with the given verdict.
INLINE void divide_shared(Chunk chunk, uint numerators, uint verdict_if_zero) {
    const uint first = chunk.group;
    Element product = fe_one();
    ROLLED for (; chunk.group < chunk_groups(chunk); chunk.group += chunk.workers) {
        Number denominator = fe_pack(fe_unpack(scratch_load(chunk, ROW_DENOMINATOR)));
        const Word zero = number_is_zero(denominator);
        denominator.word[0] |= zero;
        chunk_require(chunk, zero ^ 1u, verdict_if_zero);
        scratch_store(chunk, ROW_DENOMINATOR, denominator);
        scratch_store(chunk, ROW_PARTIAL_PRODUCT, fe_pack(product));
        product = fe_times(product, fe_unpack(denominator));
    }

#if FIELD_U52
    Element rest_inverse = chunk.count == 1 ? fe_invert_lone(product) : fe_invert(product);
#else
    Element rest_inverse = fe_invert(product);
#endif
    ROLLED while (chunk.group != first) {
        chunk.group -= chunk.workers;
        const Element inverse = fe_times(rest_inverse, fe_unpack(scratch_load(chunk, ROW_PARTIAL_PRODUCT)));
        rest_inverse = fe_times(rest_inverse, fe_unpack(scratch_load(chunk, ROW_DENOMINATOR)));
        ROLLED for (uint row = ROW_QUOTIENT; row < ROW_QUOTIENT + 8 * numerators; row += 8)
            scratch_store(chunk, row, fe_to_number(fe_times(fe_unpack(scratch_load(chunk, row)), inverse)));
    }
}

#endif

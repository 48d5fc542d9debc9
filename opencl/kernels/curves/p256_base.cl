// ECDSA signing: multiplies the generator by the nonce, leaving x as a fraction. For the check, it doubles the result.
#include "curve/ecdsa_signing.h"

#define WINDOW_BITS CLHSM_SIGNING_WINDOW_BITS
#include "curve/p256_generator.h"

#define REGISTER_BUDGET 168

INLINE void or_masked(Word *words, Mask mask, Quad quad) {
    words[0] |= mask.bits & quad.x;
    words[1] |= mask.bits & quad.y;
    words[2] |= mask.bits & quad.z;
    words[3] |= mask.bits & quad.w;
}

// It reads every entry, whatever the nonce.
INLINE TableEntry table_entry(global const Quad *window, Word index) {
    TableEntry r = {number_small(0), number_small(0)};
    _Pragma("unroll 4") for (uint number = 0; number < ENTRIES; number++, window += ENTRY_QUADS) {
        const Mask is_it = mask_if(is_equal(index, (Word)(number)));
        EACH(part, 2) {
            or_masked(r.x.word + 4 * part, is_it, window[part]);
            or_masked(r.y.word + 4 * part, is_it, window[part + 2]);
        }
    }
    return r;
}

STAGE(p256_base) {
    Point sum = generator_multiple(chunk.table, scratch_load(chunk, ROW_NONCE));
    if ((chunk.variant & CLHSM_SIGNING_CHECKS) != 0) sum = point_double(sum);
    scratch_store(chunk, ROW_QUOTIENT, fe_pack(sum.x));
    scratch_store(chunk, ROW_DENOMINATOR, fe_pack(sum.z));
}

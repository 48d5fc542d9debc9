// ECDSA signing: multiplies the generator by the nonce, leaving x as a fraction. For the check, it doubles the result.
// It reads every entry of the signing table that contract.h describes, whatever the nonce.
#include "curve/ecdsa_signing.h"
#include "curve/p256_point.h"

#define REGISTER_BUDGET 168

enum { BITS = CLHSM_SIGNING_WINDOW_BITS, WINDOWS = CLHSM_SIGNING_WINDOWS, ENTRIES = CLHSM_SIGNING_ENTRIES };

// The alignment lets a GPU load four words at once.
typedef struct __attribute__((aligned(16))) {
    uint x[8];
    uint y[8];
} Entry;

INLINE AffinePoint select_entry(global const Entry *window, Word index) {
    Number x = number_small(0);
    Number y = number_small(0);
    _Pragma("unroll 4") for (uint entry = 0; entry < ENTRIES; entry++) {
        const Mask is_it = mask_if(is_equal(index, (Word)(entry)));
        EACH(k, 8) {
            x.word[k] |= is_it.bits & window[entry].x[k];
            y.word[k] |= is_it.bits & window[entry].y[k];
        }
    }
    const AffinePoint r = {fe_stored(x), fe_stored(y)};
    return r;
}

// An odd k is the sum of (2 b - 2^BITS + 1) * 2^(BITS * i), over the digits b of (k - 1) / 2 + 2^(BITS * WINDOWS - 1).
// So every window adds an odd multiple, and none adds nothing. An even k gives way to n - k, whose point has the same
// x.
STAGE(p256_base) {
    Number scalar = scratch_load(chunk, ROW_NONCE);
    Number negative;
    number_subtract(&negative, number_constant(P256_N), scalar);
    scalar = number_select(mask_if(scalar.word[0] & 1u), scalar, negative);
    number_pop_low(&scalar, 1);

    global const Entry *table = (global const Entry *)chunk.table;
    Point sum = point_at_infinity();
    ROLLED for (uint window = 0; window < WINDOWS; window++) {
        const Word digit = number_pop_low(&scalar, BITS) | (window == WINDOWS - 1 ? (uint)ENTRIES : 0u);
        const Mask is_negative = mask_if(~digit >> (BITS - 1) & 1u);
        AffinePoint term = select_entry(table + window * ENTRIES, (digit ^ is_negative.bits) & (ENTRIES - 1u));
        term.y = fe_select(is_negative, fe_negate(term.y), term.y);
        sum = point_add_affine(sum, term);
    }
    if ((chunk.variant & CLHSM_SIGNING_CHECKS) != 0) sum = point_double(sum);
    scratch_store(chunk, ROW_QUOTIENT, fe_pack(sum.x));
    scratch_store(chunk, ROW_DENOMINATOR, fe_pack(sum.z));
}

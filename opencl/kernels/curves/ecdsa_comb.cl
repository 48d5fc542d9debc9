// ECDSA: u2 times the public key, from that key's table, which is the item's first input. contract.h describes it.
// Addresses depend on u2, which is public.
#include "curve/ecdsa.h"
#include "curve/p256_point.h"

#define READS_NO_SECRET 1

enum { TEETH = CLHSM_COMB_TEETH, BLOCKS = CLHSM_COMB_BLOCKS, SPACING = CLHSM_COMB_SPACING };

// An odd k is the sum of +2^i or -2^i for every i below N = BLOCKS * TEETH * SPACING. The signs are the bits of
// (k - 1) / 2 + 2^(N - 1). No digit is zero, so every step adds an entry.
STAGE(ecdsa_comb) {
    const Bytes table = chunk_input(chunk, COLUMN_PUBLIC_KEY);
    Number scalar = scratch_load(chunk, ROW_U2);
    const Word is_even = ~scalar.word[0] & 1u;
    Number negative;
    number_subtract(&negative, number_constant(P256_N), scalar);
    scalar = number_select(mask_if(is_even), negative, scalar);

    number_pop_low(&scalar, 1);
    Word signs[BLOCKS * TEETH];
    EACH(tooth, BLOCKS * TEETH) signs[tooth] = number_pop_low(&scalar, SPACING);
    signs[BLOCKS * TEETH - 1] |= 1u << (SPACING - 1);

    Point sum = point_at_infinity();
    ROLLED for (int step = SPACING - 1; step >= 0; step--) {
        if (step != SPACING - 1) sum = point_double(sum);
        Word digits = (Word)(0u);
        EACH(tooth, BLOCKS * TEETH) digits |= (signs[tooth] >> step & 1u) << tooth;
        ROLLED for (uint block = 0; block < BLOCKS; block++, digits >>= TEETH) {
            // The entries have their top tooth positive. With all signs turned over, one is negated.
            const Word is_turned = ~digits >> (TEETH - 1) & 1u;
            const Word entry = ((digits ^ -is_turned) & (CLHSM_COMB_ENTRIES - 1u)) + block * CLHSM_COMB_ENTRIES;
            const Bytes stored = bytes_slice(table, entry * 64u, (Word)(64u));
            AffinePoint term = {fe_stored(bytes_number(stored, 0)), fe_stored(bytes_number(stored, 32))};
            term.y = fe_select(mask_if(is_turned ^ is_even), fe_negate(term.y), term.y);
            sum = point_add_affine(sum, term);
        }
    }
    scratch_store_point(chunk, sum);
}

// An attempt's response, its hints and its checks: lines 18 to 28 of ML-DSA.Sign_internal (FIPS 204 algorithm 7).
// Nothing shows which check an attempt failed.
#include "lattice/mldsa_ring.h"
#include "lattice/mldsa_rows.h"

#define READS_SLOT_COUNT 1

// No coefficient of c * s1 or c * s2 is above 196, so one product holds both. Adds the first to y, if this row has
// one, and takes the second from w. Returns something negative if z is too large.
INLINE Word apply_secrets(Rows tile, Set set, uint row, Packer *z) {
    const Rows w = poly_at(&ROW(tile, SIGN_W), row);
    Word margin = (Word)(0u);
    LOOP(part, 16) {
        Sixteen product = poly_load(&ROW(tile, SIGN_WORK), part);
        Sixteen r = poly_load(w, part);
        EACH(i, 16) {
            const Word both = mldsa_centre(product.at[i]);
            const Word cs2 = shift_signed(both + (1u << (CLHSM_S2_SHIFT - 1)), CLHSM_S2_SHIFT);
            product.at[i] = both - (cs2 << CLHSM_S2_SHIFT);
            r.at[i] -= cs2;
        }
        poly_store(w, part, r);
        if (row >= set.l) continue;
        // Both y and z are packed as their distance below gamma1.
        Sixteen packed = unpack(&ROW(tile, SIGN_PACKED), 16 * row + part, set.z_bits);
        EACH(i, 16) {
            packed.at[i] -= product.at[i];
            margin |= mldsa_margin(mldsa_gamma1(set) - packed.at[i], mldsa_gamma1(set) - mldsa_beta(set));
            packed.at[i] &= (1u << set.z_bits) - 1u;
        }
        pack(z, packed, set.z_bits);
    }
    return margin;
}

// The product is c * t0. Returns something negative if that or r0 is too large.
INLINE Word make_hints(Rows tile, Set set, uint row, Packer *hints, Word *hint_count) {
    Word margin = (Word)(0u);
    LOOP(part, 16) {
        const Sixteen product = poly_load(&ROW(tile, SIGN_WORK), part);
        Sixteen r = poly_load(poly_at(&ROW(tile, SIGN_W), row), part);
        EACH(i, 16) {
            const Word ct0 = mldsa_centre(product.at[i]);
            const Decomposed parts = mldsa_decompose(r.at[i], set);
            margin |=
                mldsa_margin(parts.low, mldsa_gamma2(set) - mldsa_beta(set)) | mldsa_margin(ct0, mldsa_gamma2(set));
            r.at[i] = (0u - (mldsa_decompose(r.at[i] + ct0, set).high ^ parts.high)) >> 31;
            *hint_count += r.at[i];
        }
        pack(hints, r, 1);
    }
    return margin;
}

STAGE(mldsa_respond) {
    if (is_idle(chunk)) return;
    const Set set = chunk_set(chunk);
    const Rows tile = chunk_tile(chunk, CLHSM_MLDSA_SIGN_ROWS);
    Packer z = packer_at(&ROW(tile, SIGN_Y));
    Packer hints = packer_at(&ROW(tile, SIGN_HINTS));
    Word hint_count = (Word)(0u);
    Word margin = (Word)(0u);
    LOOP(index, 2 * set.k) {
        mldsa_multiply(&ROW(tile, SIGN_WORK), shared_polys(chunk.key, set.k * (set.l + 1) + index, 1),
                       &ROW(tile, SIGN_C), 1, chunk.table);
        margin |= index < set.k ? apply_secrets(tile, set, index, &z)
                                : make_hints(tile, set, index - set.k, &hints, &hint_count);
    }
    *scratch_word(chunk, ROW_SLOT_ACCEPTED) &= ~(margin | (set.omega - hint_count)) >> 31;
}

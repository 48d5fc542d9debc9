// ML-DSA.Verify_internal (FIPS 204 algorithm 8), after mldsa_message. The first input is the signature.
#include "lattice/mldsa_challenge.h"
#include "lattice/mldsa_rows.h"

#define READS_NO_SECRET 1

enum {
    VERIFY_SIGNATURE = 0, // without its hints
    VERIFY_HINTS = VERIFY_SIGNATURE + 16 + 7 * 160,
    VERIFY_MU = VERIFY_HINTS + 64, // and then w1
    VERIFY_WORK = VERIFY_MU + 16 + 256,
    VERIFY_VECTOR = VERIFY_WORK + 256, // z and then c
};
ASSERT_FITS(VERIFY_VECTOR + 8 * 256, CLHSM_MLDSA_VERIFY_ROWS);

// HintBitUnpack (algorithm 21), into rows that are clear. Any set of hints has one encoding, and gives 0 for another.
INLINE uint read_hints(Rows hints, uint lane, global const uchar *from, Set set) {
    uint at = 0;
    LOOP(row, set.k) {
        const uint first = at;
        const uint end = from[set.omega + row];
        if (end < first || end > set.omega) return 0;
        for (; at < end; at++) {
            if (at > first && from[at] <= from[at - 1]) return 0;
            LANE_OF(hints, 8 * row + from[at] / 32, lane) |= 1u << from[at] % 32;
        }
    }
    uint unused = 0;
    while (at < set.omega) unused |= from[at++];
    return unused == 0 ? 1 : 0;
}

// Algorithm 40.
INLINE Word use_hint(Word r, Word hint, Set set) {
    const Decomposed parts = mldsa_decompose(r, set);
    Word high = parts.high + ((0u - hint) & (sign_mask(parts.low - 1u) | 1u));
    high += (sign_mask(high) & set.high_values) - set.high_values;
    return high + (sign_mask(high) & set.high_values);
}

STAGE(mldsa_verify) {
    const Set set = chunk_set(chunk);
    const Rows tile = chunk_tile(chunk, CLHSM_MLDSA_VERIFY_ROWS);
    const Rows vector = &ROW(tile, VERIFY_VECTOR);
    const Rows work = &ROW(tile, VERIFY_WORK);
    const Rows hints = &ROW(tile, VERIFY_HINTS);
    const Bytes signature = chunk_input(chunk, 0);
    const uint size = set.challenge_words + 8 * set.z_bits * set.l;
    rows_read(tile, signature, 0, size);
    LOOP(i, 8 * set.k) ROW(hints, i) = (Word)(0u);
    WordLanes is_sound;
    LOOP(lane, LANES)
    LANE(is_sound, lane) =
        read_hints(hints, lane, signature.base + LANE(signature.offset, lane) + 4 * (ulong)size, set);

    Word margin = (Word)(0u);
    LOOP(index, set.l) {
        LOOP(part, 16) {
            Sixteen z = unpack(&ROW(tile, set.challenge_words), 16 * index + part, set.z_bits);
            EACH(i, 16) {
                z.at[i] = mldsa_gamma1(set) - z.at[i];
                margin |= mldsa_margin(z.at[i], mldsa_gamma1(set) - mldsa_beta(set));
            }
            poly_store(poly_at(vector, index), part, z);
        }
        ring_transform(poly_at(vector, index), chunk.table);
    }
    is_sound.all &= mldsa_challenge_from(poly_at(vector, set.l), tile, work, set, chunk.table) & ~margin >> 31;

    EACH(i, 16) ROW(tile, VERIFY_MU + i) = *scratch_word(chunk, ROW_MU + i);
    Packer w1 = packer_at(&ROW(tile, VERIFY_MU + 16));
    LOOP(row, set.k) {
        mldsa_multiply(work, shared_polys(chunk.key, row * (set.l + 1), 1), vector, set.l + 1, chunk.table);
        LOOP(part, 16) {
            const Word bits = ROW(hints, 8 * row + part / 2) >> 16 * (part % 2);
            Sixteen w = poly_load(work, part);
            EACH(i, 16) w.at[i] = use_hint(w.at[i], bits >> i & 1u, set);
            pack(&w1, w, mldsa_high_bits(set));
        }
    }
    shake256(work, set.challenge_words, &ROW(tile, VERIFY_MU), 16 + 8 * mldsa_high_bits(set) * set.k);
    chunk_begin(chunk);
    chunk_require(chunk, is_sound.all & is_zero(rows_difference(work, tile, set.challenge_words)),
                  CLHSM_VERDICT_BAD_SIGNATURE);
    chunk_finish(chunk);
}

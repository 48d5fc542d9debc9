// An attempt's challenge: lines 16 and 17 of ML-DSA.Sign_internal (FIPS 204 algorithm 7).
#include "lattice/mldsa_challenge.h"
#include "lattice/mldsa_rows.h"

#define SHOWS_REJECTIONS 1

STAGE(mldsa_challenge) {
    if (is_idle(chunk)) return;
    const Rows tile = chunk_tile(chunk, CLHSM_MLDSA_SIGN_ROWS);
    *scratch_word(chunk, ROW_SLOT_ACCEPTED) = mldsa_challenge_from(
        &ROW(tile, SIGN_C), &ROW(tile, SIGN_CHALLENGE_SEED), &ROW(tile, SIGN_STREAM), chunk_set(chunk), chunk.table);
}

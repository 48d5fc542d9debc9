// Line 1 of ML-DSA.KeyGen_internal (FIPS 204 algorithm 6), and the streams of ExpandS (algorithm 33). An item is xi.
#include "hash/keccak.h"
#include "lattice/mldsa_rows.h"

STAGE(mldsa_seeds) {
    const Set set = chunk_set(chunk);
    const Rows tile = chunk_tile(chunk, CLHSM_MLDSA_KEYGEN_ROWS);
    const Rows seeds = &ROW(tile, KEYGEN_WORK);
    rows_read(seeds, chunk_input(chunk, 0), 0, 8);
    sponge(seeds, 32, seeds, 8, (Word)(set.k | set.l << 8 | SHAKE_END << 16), SHAKE256_RATE);
    rows_copy(&ROW(tile, CLHSM_KEY_RHO), seeds, 24);
    rows_copy(&ROW(tile, CLHSM_KEY_SECRET_SEED), &ROW(seeds, 24), 8);

    LOOP(index, set.l + set.k) {
        sponge(&ROW(tile, KEYGEN_STREAMS + index * SECRET_STREAM_ROWS), SECRET_STREAM_ROWS, &ROW(tile, CLHSM_KEY_SIGMA),
               16, (Word)(index | SHAKE_END << 16), SHAKE256_RATE);
    }
    LOOP(at, (set.l + set.k) * SECRET_STREAM_ROWS) {
        const Word word = ROW(tile, KEYGEN_STREAMS + at);
        Word used = (Word)(0u);
        EACH(i, 8) used |= ((word >> 4 * i & 15u) - (set.eta == 2 ? 15u : 9u)) >> 31 << i;
        ROW(tile, KEYGEN_USED + at) = used;
    }
    chunk_begin(chunk);
}

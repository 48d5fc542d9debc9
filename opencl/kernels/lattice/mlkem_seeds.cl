// Line 1 of K-PKE.KeyGen (FIPS 203 algorithm 13). An item is d and then z.
#include "hash/keccak.h"

STAGE(mlkem_seeds) {
    const Rows tile = chunk_tile(chunk, CLHSM_MLKEM_KEYGEN_ROWS);
    const Rows rho = &ROW(tile, CLHSM_KEY_RHO);
    rows_read(rho, chunk_input(chunk, 0), 0, 8);
    rows_read(&ROW(tile, CLHSM_KEY_SECRET_SEED), chunk_input(chunk, 0), 32, 8);
    sponge(rho, 16, rho, 8, (Word)(chunk_set(chunk).k | SHA3_END << 8), SHA3_512_RATE);
    chunk_begin(chunk);
}

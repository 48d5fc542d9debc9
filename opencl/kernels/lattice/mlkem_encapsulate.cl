// ML-KEM.Encaps_internal (FIPS 203 algorithm 17). An item is m, and its output the ciphertext and then the secret.
#include "lattice/mlkem_encrypt.h"

STAGE(mlkem_encapsulate) {
    const Set set = chunk_set(chunk);
    const Rows tile = chunk_tile(chunk, CLHSM_MLKEM_ROWS);
    rows_read(&ROW(tile, KEM_MESSAGE), chunk_input(chunk, 0), 0, 8);
    mlkem_encrypt(chunk, set, tile);
    rows_write(chunk, 0, &ROW(tile, KEM_MADE), mlkem_ciphertext_rows(set));
    rows_write(chunk, 4 * mlkem_ciphertext_rows(set), &ROW(tile, KEM_KEY), 8);
    chunk_begin(chunk);
    chunk_finish(chunk);
}

// The rest of ML-KEM.KeyGen_internal (FIPS 203 algorithms 13 and 16), once the matrix is there. The output is ek and
// then dk.
#include "lattice/mlkem_ring.h"

enum {
    SECRET_VECTOR = CLHSM_KEY_MATRIX + 20 * 256,
    ERROR_POLY = SECRET_VECTOR + 4 * 256,
    NOISE_STREAM = ERROR_POLY + 256,
    PRIVATE_KEY = NOISE_STREAM + 48,
};
ASSERT_FITS(PRIVATE_KEY + 792, CLHSM_MLKEM_KEYGEN_ROWS);

STAGE(mlkem_keygen) {
    const Set set = chunk_set(chunk);
    const Rows tile = chunk_tile(chunk, CLHSM_MLKEM_KEYGEN_ROWS);
    const Rows s = &ROW(tile, SECRET_VECTOR);
    const Rows dk = &ROW(tile, PRIVATE_KEY);
    const Rows ek = &ROW(dk, 96 * set.k);
    const uint ek_size = 96 * set.k + 8;

    // Each of s is encoded as it is, and each of e with its row of the product.
    Packer packer = packer_at(dk);
    LOOP(nonce, 2 * set.k) {
        const Rows poly = nonce < set.k ? poly_at(s, nonce) : &ROW(tile, ERROR_POLY);
        const KeyPolys row = own_polys(tile, nonce < set.k ? 0 : (nonce - set.k) * (set.k + 1));
        mlkem_transformed_noise(poly, &ROW(tile, NOISE_STREAM), &ROW(tile, CLHSM_KEY_SIGMA), nonce, set.eta,
                                chunk.table);
        LOOP(part, 16) {
            Sixteen a = mlkem_products(row, s, nonce < set.k ? 0 : set.k, part, chunk.table);
            const Sixteen noise = poly_load(poly, part);
            EACH(i, 16) a.at[i] = ring_residue(ring_times(a.at[i] + noise.at[i], chunk.table, 0));
            pack(&packer, a, 12);
        }
    }
    rows_copy(packer.next, &ROW(tile, CLHSM_KEY_RHO), 8);
    sponge(&ROW(ek, ek_size), 8, ek, ek_size, (Word)(SHA3_END), SHA3_256_RATE);
    rows_copy(&ROW(ek, ek_size + 8), &ROW(tile, CLHSM_KEY_SECRET_SEED), 8);
    rows_write(chunk, 0, ek, ek_size);
    rows_write(chunk, 4 * ek_size, dk, 2 * ek_size + 8);
    chunk_finish(chunk);
}

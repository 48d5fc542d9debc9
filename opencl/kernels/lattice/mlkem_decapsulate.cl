// ML-KEM.Decaps_internal (FIPS 203 algorithm 18) of the ciphertext that starts each item. Nothing shows whether it was
// rejected. For a SUCI the secret stays in the tile.
#include "lattice/mlkem_encrypt.h"

// Algorithm 15, from KEM_RECEIVED to KEM_MESSAGE.
INLINE void mlkem_decrypt(Chunk chunk, Set set, Rows tile) {
    const Rows u = &ROW(tile, KEM_VECTOR);
    const Rows work = &ROW(tile, KEM_WORK);
    LOOP(index, set.k) {
        LOOP(part, 16) {
            Sixteen a = unpack(&ROW(tile, KEM_RECEIVED), 16 * index + part, set.du);
            EACH(i, 16) a.at[i] = mlkem_decompress(a.at[i], set.du);
            poly_store(poly_at(u, index), part, a);
        }
        ring_transform(poly_at(u, index), chunk.table);
    }
    mlkem_multiply(work, shared_polys(chunk.key, set.k * (set.k + 1), 1), u, set.k, chunk.table);
    Packer message = packer_at(&ROW(tile, KEM_MESSAGE));
    LOOP(part, 16) {
        const Sixteen v = unpack(&ROW(tile, KEM_RECEIVED + 8 * set.du * set.k), part, set.dv);
        Sixteen a = poly_load(work, part);
        EACH(i, 16) a.at[i] = mlkem_compress(mlkem_decompress(v.at[i], set.dv) - a.at[i], 1);
        pack(&message, a, 1);
    }
}

STAGE(mlkem_decapsulate) {
    const Set set = chunk_set(chunk);
    const uint size = mlkem_ciphertext_rows(set);
    const Rows tile = chunk_tile(chunk, CLHSM_MLKEM_ROWS);
    const Rows secret = &ROW(tile, KEM_SECRET);
    rows_read(&ROW(tile, KEM_RECEIVED), chunk_input(chunk, 0), 0, size);
    mlkem_decrypt(chunk, set, tile);
    mlkem_encrypt(chunk, set, tile);

    rows_from_key(secret, chunk.key + CLHSM_KEY_SECRET_SEED, 8);
    shake256(secret, 8, secret, 8 + size);
    const Mask is_same = mask_if(is_zero(rows_difference(&ROW(tile, KEM_RECEIVED), &ROW(tile, KEM_MADE), size)));
    EACH(k, 8) ROW(secret, k) = word_select(is_same, ROW(tile, KEM_KEY + k), ROW(secret, k));
    chunk_begin(chunk);
    if (chunk.variant >= CLHSM_FOR_SUCI) return;
    rows_write(chunk, 0, secret, 8);
    chunk_finish(chunk);
}

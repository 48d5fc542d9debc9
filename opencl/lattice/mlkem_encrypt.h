// What encapsulating and decapsulating share: lines 1 and 2 of FIPS 203 algorithm 17, with algorithm 14. Constant time.
#ifndef CLHSM_PQ_MLKEM_ENCRYPT_H
#define CLHSM_PQ_MLKEM_ENCRYPT_H

#include "lattice/mlkem_ring.h"
#include "lattice/mlkem_rows.h"

// Fills KEM_KEY and KEM_MADE from KEM_MESSAGE.
INLINE void mlkem_encrypt(Chunk chunk, Set set, Rows tile) {
    const Rows stream = &ROW(tile, KEM_STREAM);
    const Rows coins = &ROW(tile, KEM_COINS);
    const Rows work = &ROW(tile, KEM_WORK);
    const Rows y = &ROW(tile, KEM_VECTOR);
    rows_from_key(&ROW(tile, KEM_KEY_HASH), chunk.key + CLHSM_KEY_PUBLIC_HASH, 8);
    sponge(&ROW(tile, KEM_KEY), 16, &ROW(tile, KEM_MESSAGE), 16, (Word)(SHA3_END), SHA3_512_RATE);
    LOOP(i, set.k) mlkem_transformed_noise(poly_at(y, i), stream, coins, i, set.eta, chunk.table);

    // The key's last column is t, which gives v as the others give u.
    Packer ciphertext = packer_at(&ROW(tile, KEM_MADE));
    LOOP(column, set.k + 1) {
        const bool is_v = column == set.k;
        mlkem_multiply(work, shared_polys(chunk.key, column, set.k + 1), y, set.k, chunk.table);
        mlkem_prf(stream, coins, set.k + column, 2);
        LOOP(part, 16) {
            const Word message = ROW(tile, KEM_MESSAGE + part / 2) >> 16 * (part % 2) & (is_v ? ~0u : 0u);
            const Sixteen noise = mlkem_noise(stream, part, 2);
            Sixteen a = poly_load(work, part);
            EACH(i, 16) {
                const Word lifted = sign_mask(message << (31 - i)) & (RING_Q + 1) / 2;
                a.at[i] = mlkem_compress(a.at[i] + noise.at[i] + lifted, is_v ? set.dv : set.du);
            }
            pack(&ciphertext, a, is_v ? set.dv : set.du);
        }
    }
}

#endif

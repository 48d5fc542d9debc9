// The rest of ML-DSA.KeyGen_internal (FIPS 204 algorithm 6), once the matrix and the secrets are there. The output is
// pk and then sk.
#include "lattice/mldsa_ring.h"
#include "lattice/mldsa_rows.h"

STAGE(mldsa_keygen) {
    const Set set = chunk_set(chunk);
    const Rows tile = chunk_tile(chunk, CLHSM_MLDSA_KEYGEN_ROWS);
    const Rows s = &ROW(tile, CLHSM_MLDSA_SECRETS);
    const Rows work = &ROW(tile, KEYGEN_WORK);
    const Rows pk = &ROW(tile, KEYGEN_ENCODED);
    const uint pk_size = 8 + 80 * set.k;
    const Rows sk = &ROW(pk, pk_size);
    const uint secret_bits = set.eta == 2 ? 3 : 4;

    Packer private_part = packer_at(&ROW(sk, 32));
    LOOP(index, set.l + set.k) {
        LOOP(part, 16) {
            Sixteen a = poly_load(poly_at(s, index), part);
            pack(&private_part, a, secret_bits);
            EACH(i, 16) a.at[i] = set.eta - a.at[i];
            poly_store(poly_at(s, index), part, a);
        }
        if (index < set.l) ring_transform(poly_at(s, index), chunk.table);
    }

    Packer public_part = packer_at(&ROW(pk, 8));
    LOOP(row, set.k) {
        mldsa_multiply(work, own_polys(tile, row * (set.l + 1)), s, set.l, chunk.table);
        LOOP(part, 16) {
            Sixteen high = poly_load(work, part);
            Sixteen low = poly_load(poly_at(s, set.l + row), part);
            // Power2Round (algorithm 35), with the low part as 2^12 - t0.
            EACH(i, 16) {
                const Word t = ring_residue(high.at[i] + low.at[i]) + 4095u;
                high.at[i] = t >> 13;
                low.at[i] = ~t & 8191u;
            }
            pack(&public_part, high, 10);
            pack(&private_part, low, 13);
        }
    }
    rows_copy(pk, &ROW(tile, CLHSM_KEY_RHO), 8);
    rows_copy(sk, pk, 8);
    rows_copy(&ROW(sk, 8), &ROW(tile, CLHSM_KEY_SECRET_SEED), 8);
    shake256(&ROW(sk, 16), 16, pk, pk_size);
    rows_write(chunk, 0, pk, pk_size + 32 + 8 * secret_bits * (set.l + set.k) + 104 * set.k);
    chunk_finish(chunk);
}

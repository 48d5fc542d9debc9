// An attempt's commitment and its hash: lines 7 and 11 to 15 of ML-DSA.Sign_internal (FIPS 204 algorithm 7).
#include "lattice/mldsa_ring.h"
#include "lattice/mldsa_rows.h"

#define READS_SLOT_COUNT 1

STAGE(mldsa_commit) {
    if (is_idle(chunk)) return;
    const Set set = chunk_set(chunk);
    const Rows tile = chunk_tile(chunk, CLHSM_MLDSA_SIGN_ROWS);
    const Rows y = &ROW(tile, SIGN_Y);
    rows_from_key(&ROW(tile, SIGN_KEY_SEED), chunk.key + CLHSM_KEY_SECRET_SEED, 8);
    shake256(&ROW(tile, SIGN_MASK_SEED), 16, &ROW(tile, SIGN_KEY_SEED), 32);

    LOOP(index, set.l) {
        const Rows packed = &ROW(tile, SIGN_PACKED + 8 * set.z_bits * index);
        const Word nonce = (ROW(tile, SIGN_KAPPA) + index) & 0xffffu;
        sponge(packed, 8 * set.z_bits, &ROW(tile, SIGN_MASK_SEED), 16, nonce | SHAKE_END << 16, SHAKE256_RATE);
        LOOP(part, 16) {
            Sixteen a = unpack(packed, part, set.z_bits);
            EACH(i, 16) a.at[i] = mldsa_gamma1(set) - a.at[i];
            poly_store(poly_at(y, index), part, a);
        }
        ring_transform(poly_at(y, index), chunk.table);
    }

    Packer w1 = packer_at(&ROW(tile, SIGN_W1));
    LOOP(row, set.k) {
        const Rows w = poly_at(&ROW(tile, SIGN_W), row);
        mldsa_multiply(w, shared_polys(chunk.key, row * (set.l + 1), 1), y, set.l, chunk.table);
        LOOP(part, 16) {
            Sixteen a = poly_load(w, part);
            EACH(i, 16) a.at[i] = mldsa_decompose(a.at[i], set).high;
            pack(&w1, a, mldsa_high_bits(set));
        }
    }
    shake256(&ROW(tile, SIGN_CHALLENGE_SEED), set.challenge_words, &ROW(tile, SIGN_MU),
             16 + 8 * mldsa_high_bits(set) * set.k);
}

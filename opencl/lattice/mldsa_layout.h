// What the stages of ML-DSA leave for each other. The constant-time check includes this too, after lattice_contract.h.
#ifndef CLHSM_PQ_MLDSA_LAYOUT_H
#define CLHSM_PQ_MLDSA_LAYOUT_H

// Among the rows that all stages have: by the item, and then by the slot.
enum { ROW_MU = 2, ROW_ATTEMPTS = ROW_MU + 16, ROW_SLOT_ITEM, ROW_SLOT_STRIDE, ROW_SLOT_ACCEPTED };

// A slot's tile.
enum {
    SIGN_KAPPA = 0,
    SIGN_KEY_SEED = SIGN_KAPPA + 1, // K, rnd, mu and w1 are hashed from here on
    SIGN_RANDOM = SIGN_KEY_SEED + 8,
    SIGN_MU = SIGN_RANDOM + 8,
    SIGN_W1 = SIGN_MU + 16,
    SIGN_MASK_SEED = SIGN_W1 + 256,
    SIGN_CHALLENGE_SEED = SIGN_MASK_SEED + 16,
    SIGN_STREAM = SIGN_CHALLENGE_SEED + 16,
    SIGN_HINTS = SIGN_STREAM + 56,
    SIGN_PACKED = SIGN_HINTS + 64, // y
    SIGN_C = SIGN_PACKED + 7 * 160,
    SIGN_WORK = SIGN_C + 256,
    SIGN_Y = SIGN_WORK + 256, // its transform, and then z as it is packed
    SIGN_W = SIGN_Y + 7 * 256,
};

// The tile of a key that is being made. Each secret polynomial has a stream, and a bit for each of its half bytes that
// is used. Appendix C allows that length, which falls short with a chance below 2^-256.
enum {
    SECRET_STREAM_ROWS = 122,
    KEYGEN_STREAMS = CLHSM_MLDSA_SECRETS + 15 * 256,
    KEYGEN_USED = KEYGEN_STREAMS + 15 * SECRET_STREAM_ROWS,
    KEYGEN_WORK = KEYGEN_USED + 15 * SECRET_STREAM_ROWS,
    KEYGEN_ENCODED = KEYGEN_WORK + 256,
};

#endif

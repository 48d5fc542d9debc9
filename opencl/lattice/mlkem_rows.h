// The tile of an item that is encapsulated or decapsulated. What is hashed together lies together.
#ifndef CLHSM_PQ_MLKEM_ROWS_H
#define CLHSM_PQ_MLKEM_ROWS_H

#include "lattice/tile.h"

enum {
    KEM_LABEL = 0,                  // a SUCI's
    KEM_SECRET = KEM_LABEL + 2,     // z, and then the result
    KEM_RECEIVED = KEM_SECRET + 8,  // a ciphertext
    KEM_MADE = KEM_RECEIVED + 392,  // another
    KEM_MESSAGE = KEM_MADE + 392,   // m
    KEM_KEY_HASH = KEM_MESSAGE + 8, // H(ek)
    KEM_KEY = KEM_KEY_HASH + 8,     // K
    KEM_COINS = KEM_KEY + 8,        // r
    KEM_STREAM = KEM_COINS + 8,
    KEM_WORK = KEM_STREAM + 48,
    KEM_VECTOR = KEM_WORK + 256,
};
ASSERT_FITS(KEM_VECTOR + 4 * 256, CLHSM_MLKEM_ROWS);

INLINE uint mlkem_ciphertext_rows(Set set) { return 8 * (set.du * set.k + set.dv); }

#endif

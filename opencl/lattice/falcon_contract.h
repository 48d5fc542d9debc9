// What Falcon-512's kernel and its host must agree on. Both languages include this file.
#ifndef CLHSM_PQ_FALCON_CONTRACT_H
#define CLHSM_PQ_FALCON_CONTRACT_H

// Falcon's specification, version 1.2, table 3.3 and section 3.11.
enum {
    CLHSM_FALCON_N = 512,
    CLHSM_FALCON_Q = 12289,
    CLHSM_FALCON_BOUND = 34034726, // of the squared norm
    CLHSM_FALCON_HEADER = 0x39,    // of a compressed signature
    CLHSM_FALCON_NONCE_SIZE = 40,
    CLHSM_FALCON_PADDED_SIZE = 666,
};

// The transform's first layer splits the ring into two of degree 256. The table has the factors of each, as in
// lattice/contract.h, and then the root of that first layer. The key is h, transformed, as factors too.
enum { CLHSM_FALCON_HALF_FACTORS = 512, CLHSM_FALCON_FIRST_ROOT = 1024 };

enum { CLHSM_FALCON_ROWS = 1104 };

#endif

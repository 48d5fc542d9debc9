// What the lattice kernels and their host must agree on. Both languages include this file.
#ifndef CLHSM_OPENCL_BASE_LATTICE_CONTRACT_H
#define CLHSM_OPENCL_BASE_LATTICE_CONTRACT_H

// A stage's variant is one of these, perhaps with one of the next two added.
enum { CLHSM_MLKEM_512, CLHSM_MLKEM_768, CLHSM_MLKEM_1024, CLHSM_MLDSA_44, CLHSM_MLDSA_65, CLHSM_MLDSA_87 };
enum { CLHSM_FOR_SUCI = 8, CLHSM_MU_IS_GIVEN = 16 };

// FIPS 203 table 2 and FIPS 204 table 1.
struct LatticeSet {
    unsigned k;
    unsigned l; // ML-KEM's is k
    unsigned eta;
    unsigned du;
    unsigned dv;
    unsigned tau;
    unsigned omega;
    unsigned challenge_words; // lambda / 16
    unsigned z_bits;          // gamma1 is half of 2 to this power
    unsigned high_values;     // (q - 1) / (2 * gamma2)
};

// clang-format off
#define CLHSM_LATTICE_SETS { \
    {2, 2, 3, 10, 4,  0,  0,  0,  0,  0}, \
    {3, 3, 2, 10, 4,  0,  0,  0,  0,  0}, \
    {4, 4, 2, 11, 5,  0,  0,  0,  0,  0}, \
    {4, 4, 2,  0, 0, 39, 80,  8, 18, 44}, \
    {6, 5, 4,  0, 0, 49, 55, 12, 20, 16}, \
    {8, 7, 2,  0, 0, 60, 75, 16, 20, 16}}
// clang-format on

enum { CLHSM_MLKEM_Q = 3329, CLHSM_MLDSA_Q = 8380417 };

// A ring's table has 512 factors, each as two words: a value w of the least magnitude, and w * 2^32 / q, rounded.
// Factor 0 is 1, and those up to CLHSM_INVERSE_ROOTS are the NTT's, in the standards' order. ML-KEM has only 127, and
// then the 128 gammas of its base case. The second half undoes the first, and starts with the factor that scales the
// result.
enum { CLHSM_MLKEM_GAMMAS = 128, CLHSM_INVERSE_ROOTS = 256 };

// An expanded key, in words. The tile of a key that is being made starts in the same way.
enum {
    CLHSM_KEY_X25519_SCALAR = 0, // these two for X-Wing
    CLHSM_KEY_X25519_POINT = 8,
    CLHSM_KEY_PUBLIC_HASH = 16, // H(ek), or the 16 words of tr
    CLHSM_KEY_SECRET_SEED = 32, // z or K
    CLHSM_KEY_RHO = 40,
    CLHSM_KEY_SIGMA = 48, // sigma or rho', only while a key is made
    // Polynomials of 256 words follow, transformed and as least residues. First come k rows of l + 1: the matrix, and
    // beside it t, or for ML-DSA -t1 * 2^13. A private key then has k for s, or for ML-DSA k for
    // s1 + s2 * 2^CLHSM_S2_SHIFT and k for t0.
    CLHSM_KEY_MATRIX = 64,
    CLHSM_S2_SHIFT = 9,
    // Where an ML-DSA key that is being made has eta - s1, and then eta - s2.
    CLHSM_MLDSA_SECRETS = CLHSM_KEY_MATRIX + 64 * 256,
};

// The words of an item's tile, by the pipeline.
enum {
    CLHSM_MLKEM_KEYGEN_ROWS = 7936,
    CLHSM_MLKEM_ROWS = 2176,
    CLHSM_MLDSA_KEYGEN_ROWS = 26368,
    CLHSM_MLDSA_SIGN_ROWS = 6144,
    CLHSM_MLDSA_VERIFY_ROWS = 3840,
    // So many items' tiles are woven together on a GPU.
    CLHSM_TILE_ITEMS = 32,
};

enum { CLHSM_KEM_SUCI_TAG_BYTES = 16, CLHSM_SCHEME_MLKEM = 0xc, CLHSM_SCHEME_XWING = 0xd };

#endif

// What SLH-DSA's kernels and their host must agree on. Both languages include this file.
#ifndef CLHSM_HASH_SLH_DSA_CONTRACT_H
#define CLHSM_HASH_SLH_DSA_CONTRACT_H

// A stage's variant. The key is PK.seed and then PK.root, as big-endian words.
enum { CLHSM_SLH_DSA_128S, CLHSM_SLH_DSA_128F };

// FIPS 205 table 2. In both, n is 16 and w is 16.
struct SlhDsaShape {
    unsigned layers;      // d
    unsigned height;      // h'
    unsigned fors_height; // a
    unsigned fors_trees;  // k
};

// clang-format off
#define CLHSM_SLH_DSA_SHAPES {{7, 9, 12, 14}, {22, 3, 6, 33}}
// clang-format on

enum { CLHSM_WOTS_CHAINS = 35, CLHSM_WOTS_LAST_STEP = 15, CLHSM_SLH_DSA_ROWS = 208 };

// The types of an address (section 4.2).
enum { CLHSM_WOTS_HASH, CLHSM_WOTS_PK, CLHSM_XMSS_TREE, CLHSM_FORS_TREE, CLHSM_FORS_ROOTS };

#endif

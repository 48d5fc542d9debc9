// What the stages of ECDSA signing (FIPS 186-5 section 6.4.1) share.
//
// One wrong signature can give the key away, and so can a right one whose nonce a fault has biased. So each signature
// is made, and then checked from the inputs, with a second copy of the key d:
//
//   ecdsa_nonce      k, from a hash of d, the item's random bytes and e
//   p256_base        k G
//   p256_divide      its x, which gives r
//   ecdsa_numerator  e + r d
//   ecdsa_divide     s = (e + r d) / k
//
//   ecdsa_nonce      k again, and whether s k = e + r d
//   p256_base        2 (k / 2) G, which takes other entries of the table and has other sums on the way
//   ecdsa_release    whether that has the same x. Only then is the signature written
#ifndef CLHSM_CURVE_ECDSA_SIGNING_H
#define CLHSM_CURVE_ECDSA_SIGNING_H

#include "base/stage.h"

enum {
    COLUMN_SIGNED_DATA = 0,
    COLUMN_RANDOM = 1,
    ROW_NONCE = ROW_SECOND_QUOTIENT,
    ROW_NONCE_X = ROW_X,
    ROW_E = ROW_Y,
    ROW_S = ROW_Y, // once it has been checked
};

#endif

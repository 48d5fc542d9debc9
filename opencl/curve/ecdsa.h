// What the stages of ECDSA verification (FIPS 186-5 section 6.4.2) share.
#ifndef CLHSM_CURVE_ECDSA_H
#define CLHSM_CURVE_ECDSA_H

#include "base/stage.h"
#include "curve/p256_constants.h"

enum {
    COLUMN_PUBLIC_KEY = 0,
    COLUMN_DATA = 1,
    COLUMN_SIGNATURE = 2,
    ROW_U1 = ROW_QUOTIENT,
    ROW_U2 = ROW_SECOND_QUOTIENT,
};

INLINE Word is_valid_scalar(Number a) { return number_is_less(a, number_constant(P256_N)) & (number_is_zero(a) ^ 1u); }

// Checks the range of r and s, and sets up the divisions u1 = e / s and u2 = r / s.
INLINE void ecdsa_begin(Chunk chunk, Number e) {
    const Bytes signature = chunk_input(chunk, COLUMN_SIGNATURE);
    const Number r = bytes_number(signature, 0);
    const Number s = bytes_number(signature, 32);
    chunk_require(chunk, is_valid_scalar(r) & is_valid_scalar(s), CLHSM_VERDICT_BAD_SIGNATURE);
    scratch_store(chunk, ROW_U1, e);
    scratch_store(chunk, ROW_U2, r);
    scratch_store(chunk, ROW_DENOMINATOR, s);
}

#endif

// ECQV: adds the issuer's key to e times the reconstruction point, leaving both coordinates as fractions.
#include "curve/ecdsa.h"
#include "curve/p256_encoding.h"

#define READS_NO_SECRET 1

STAGE(ecqv_add) {
    AffinePoint issuer;
    chunk_require(chunk, point_decode(&issuer, chunk_input(chunk, 1)), CLHSM_VERDICT_BAD_POINT);

    // The ladder has no answer for e = 0.
    const Mask e_is_zero = mask_if(number_is_zero(scratch_load(chunk, ROW_U2)));
    const Point sum = point_add_affine(point_select(e_is_zero, point_at_infinity(), scratch_load_point(chunk)), issuer);
    scratch_store(chunk, ROW_QUOTIENT, fe_pack(sum.x));
    scratch_store(chunk, ROW_SECOND_QUOTIENT, fe_pack(sum.y));
    scratch_store(chunk, ROW_DENOMINATOR, fe_pack(sum.z));
}

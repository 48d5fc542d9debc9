// ECDSA: u2 times the public key. u2 is zero only where r was out of range, and that item has failed already.
#include "curve/ecdsa.h"
#include "curve/p256_ladder.h"

STAGE(ecdsa_multiply) {
    const Point product = point_multiply(chunk, scratch_load(chunk, ROW_U2));
    scratch_store(chunk, ROW_X, fe_pack(product.x));
    scratch_store(chunk, ROW_Y, fe_pack(product.y));
    scratch_store(chunk, ROW_Z, fe_pack(product.z));
}

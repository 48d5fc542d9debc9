// Decodes and validates the P-256 point that starts each item's first input.
#include "curve/p256_encoding.h"

#define READS_NO_SECRET 1

STAGE(p256_decode) {
    AffinePoint point;
    const Word valid = point_decode(&point, chunk_input(chunk, 0));
    chunk_begin(chunk);
    chunk_require(chunk, valid, CLHSM_VERDICT_BAD_POINT);
    scratch_store(chunk, ROW_X, fe_pack(point.x));
    scratch_store(chunk, ROW_Y, fe_pack(point.y));
}

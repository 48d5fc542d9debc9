// Profile B: validates each ephemeral key. The shared secret needs only its x and y^2, and so no square root.
#include "curve/p256_encoding.h"
#include "field/jacobi.h"

#define READS_NO_SECRET 1

STAGE(p256_validate) {
    const EncodedPoint point = point_read(chunk_input(chunk, 0));
    Word valid = point.is_whole;
    if (any_lane(point.is_compressed))
        valid |= point.is_compressed & is_nonzero_square(fe_to_number(point.y_squared), number_constant(P256_P));

    chunk_begin(chunk);
    chunk_require(chunk, valid, CLHSM_VERDICT_BAD_POINT);
    const Mask keep = mask_if(valid);
    *scratch_word(chunk, ROW_POINT_FORMAT) = point.format;
    scratch_store(chunk, ROW_X, fe_pack(fe_select(keep, point.given.x, fe_constant(P256_STORED_GX))));
    scratch_store(chunk, ROW_Y_SQUARED,
                  fe_pack(fe_select(keep, point.y_squared, fe_square(fe_constant(P256_STORED_GY)))));
}

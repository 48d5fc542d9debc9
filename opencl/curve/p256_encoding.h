// Reading and validating encoded points of P-256 (SEC 1 section 2.3.4). They are public, and the time depends on them.
//
// The group has prime order, so being on the curve is enough. An invalid point becomes G, so that no key ever
// multiplies a point of another curve.
#ifndef CLHSM_CURVE_P256_ENCODING_H
#define CLHSM_CURVE_P256_ENCODING_H

#include "curve/p256_point.h"

typedef struct {
    AffinePoint given;  // y only if it is not compressed
    Element y_squared;  // by the curve's equation
    Word format;        // the first byte of the compressed form
    Word is_compressed; // and x is in range
    Word is_whole;      // it is uncompressed and valid
} EncodedPoint;

// The point that starts a string of at least 33 bytes.
INLINE EncodedPoint point_read(Bytes encoded) {
    const Word first = bytes_word(encoded, 0) >> 24;
    const Word uncompressed = is_equal(first, (Word)(4u)) & ((Word)(64u) - encoded.size.all) >> 31;
    const Mask has_y = mask_if(uncompressed);
    const Number x = bytes_number(encoded, 1);
    const Number y = bytes_number(bytes_slice(encoded, has_y.bits & 32u, (Word)(33u)), 1);
    const Number p = number_constant(P256_P);

    EncodedPoint r;
    r.given.x = fe_from_number(x);
    r.given.y = fe_from_number(y);
    const Element cubed = fe_times(fe_square(r.given.x), r.given.x);
    r.y_squared = fe_plus(fe_combine(1, cubed, -3, r.given.x), fe_constant(P256_STORED_B));
    r.format = word_select(has_y, (y.word[0] & 1u) | 2u, first);
    r.is_compressed = is_equal(first | 1u, (Word)(3u)) & number_is_less(x, p);
    r.is_whole = uncompressed & number_is_less(x, p) & number_is_less(y, p);
    if (any_lane(r.is_whole)) r.is_whole &= fe_is_zero(fe_minus(fe_square(r.given.y), r.y_squared));
    return r;
}

// Returns whether the point is valid.
INLINE Word point_decode(AffinePoint *point, Bytes bytes) {
    const EncodedPoint encoded = point_read(bytes);
    *point = encoded.given;
    Word valid = encoded.is_whole;
    if (any_lane(encoded.is_compressed)) {
        const Element root = fe_sqrt(encoded.y_squared);
        const Mask wrong_sign = mask_if((fe_to_number(root).word[0] ^ encoded.format) & 1u);
        point->y = fe_select(mask_if(valid), point->y, fe_select(wrong_sign, fe_negate(root), root));
        valid |= encoded.is_compressed & fe_is_zero(fe_minus(fe_square(root), encoded.y_squared));
    }
    const Mask keep = mask_if(valid);
    point->x = fe_select(keep, point->x, fe_constant(P256_STORED_GX));
    point->y = fe_select(keep, point->y, fe_constant(P256_STORED_GY));
    return valid;
}

#endif

// Points of P-256: their types and their addition. Constant time.
#ifndef CLHSM_CURVE_P256_POINT_H
#define CLHSM_CURVE_P256_POINT_H

#include "base/stage.h"
#include "curve/p256_constants.h"
#include "field/p256.h"

typedef struct {
    Element x, y;
} AffinePoint;

// (x / z, y / z), or infinity when z is zero.
typedef struct {
    Element x, y, z;
} Point;

INLINE Element scratch_load_element(Chunk chunk, uint row) { return fe_unpack(scratch_load(chunk, row)); }

INLINE AffinePoint scratch_load_affine(Chunk chunk) {
    const AffinePoint r = {scratch_load_element(chunk, ROW_X), scratch_load_element(chunk, ROW_Y)};
    return r;
}

INLINE Point scratch_load_point(Chunk chunk) {
    const AffinePoint scaled = scratch_load_affine(chunk);
    const Point r = {scaled.x, scaled.y, scratch_load_element(chunk, ROW_Z)};
    return r;
}

INLINE void scratch_store_point(Chunk chunk, Point point) {
    scratch_store(chunk, ROW_X, fe_pack(point.x));
    scratch_store(chunk, ROW_Y, fe_pack(point.y));
    scratch_store(chunk, ROW_Z, fe_pack(point.z));
}

INLINE Point point_at_infinity(void) {
    const Element zero = fe_carry(sum_unpack(number_small(0)));
    const Point r = {zero, fe_one(), zero};
    return r;
}

INLINE Point point_select(Mask mask, Point if_set, Point if_clear) {
    const Point r = {fe_select(mask, if_set.x, if_clear.x), fe_select(mask, if_set.y, if_clear.y),
                     fe_select(mask, if_set.z, if_clear.z)};
    return r;
}

// The complete law of Renes, Costello and Batina (Eurocrypt 2016), with a = -3, from the two points' products: xx is
// x1 * x2, and xy is x1 * y2 + x2 * y1. It has no exceptional case. xz may have magnitude 2.
INLINE Point point_from_products(Sum xx, Sum yy, Element zz, Element xy, Element yz, Sum xz) {
    const Element b = fe_constant(P256_STORED_B);
    const Sum z = fe_widen(zz);
    const Sum offset = sum_scale(sum_sub(xz, fe_mul(b, zz)), 3);
    const Element above = fe_carry(sum_add(yy, offset));
    const Element below = fe_carry(sum_sub(yy, offset));
    const Element v = fe_carry(sum_scale(sum_sub(sum_sub(fe_mul(b, fe_carry(xz)), xx), sum_scale(z, 3)), 3));
    const Element w = fe_carry(sum_scale(sum_sub(xx, z), 3));

    const Point r = {fe_carry(fe_mul_pair(xy, above, fe_negate(yz), v)), fe_carry(fe_mul_pair(w, v, below, above)),
                     fe_carry(fe_mul_pair(yz, below, xy, w))};
    return r;
}

// p may be q, -q or infinity.
INLINE Point point_add_affine(Point p, AffinePoint q) {
    const Sum xx = fe_mul(p.x, q.x);
    const Sum yy = fe_mul(p.y, q.y);
    const Sum xz = sum_add(fe_mul(q.x, p.z), fe_widen(p.x));
    const Element yz = fe_carry(sum_add(fe_mul(q.y, p.z), fe_widen(p.y)));
    return point_from_products(xx, yy, p.z, fe_carry(fe_mul_pair(p.x, q.y, q.x, p.y)), yz, xz);
}

// a1 * b2 + a2 * b1, apart from the other products of those factors.
INLINE Sum cross_terms(Element a1, Element b1, Element a2, Element b2, int turn) {
    return fe_mul_pair(fe_unchanged(a1, turn), fe_unchanged(b2, turn), fe_unchanged(a2, turn), fe_unchanged(b1, turn));
}

INLINE Point point_add(Point p, Point q) {
    return point_from_products(fe_mul(p.x, q.x), fe_mul(p.y, q.y), fe_times(p.z, q.z),
                               fe_carry(cross_terms(p.x, p.y, q.x, q.y, 1)),
                               fe_carry(cross_terms(p.y, p.z, q.y, q.z, 2)), cross_terms(p.x, p.z, q.x, q.z, 3));
}

INLINE Point point_double(Point p) {
    return point_from_products(fe_sqr(p.x), fe_sqr(p.y), fe_carry(fe_sqr(p.z)),
                               fe_carry(sum_scale(fe_mul(p.x, p.y), 2)), fe_carry(sum_scale(fe_mul(p.y, p.z), 2)),
                               sum_scale(fe_mul(p.x, p.z), 2));
}

#endif

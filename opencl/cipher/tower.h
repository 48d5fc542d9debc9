// GF(256) on bit planes. Several ciphers' S-boxes are arithmetic in that field, between two linear maps.
//
// Inversion is cheap in a tower of quadratic extensions:
//
//   GF(4) = GF(2)[w] / (w^2 + w + 1)    GF(16) = GF(4)[z] / (z^2 + z + w)    GF(256) = GF(16)[y] / (y^2 + y + wz)
//
// At each level, with t^2 = t + c, the inverse of ht + l is (ht + h + l) / (ch^2 + (h + l)l).
#ifndef CLHSM_CIPHER_TOWER_H
#define CLHSM_CIPHER_TOWER_H

#include "cipher/planes.h"

typedef struct {
    Word high, low;
} Gf4;

typedef struct {
    Gf4 high, low;
} Gf16;

INLINE Gf4 gf4(Word high, Word low) {
    const Gf4 r = {high, low};
    return r;
}
INLINE Gf4 gf4_add(Gf4 a, Gf4 b) { return gf4(a.high ^ b.high, a.low ^ b.low); }
INLINE Gf4 gf4_times_w(Gf4 a) { return gf4(a.high ^ a.low, a.high); }
INLINE Gf4 gf4_square(Gf4 a) { return gf4(a.high, a.high ^ a.low); } // also the inverse
INLINE Gf4 gf4_mul(Gf4 a, Gf4 b) {
    const Word lows = a.low & b.low;
    return gf4(((a.high ^ a.low) & (b.high ^ b.low)) ^ lows, (a.high & b.high) ^ lows);
}

INLINE Gf16 gf16(Gf4 high, Gf4 low) {
    const Gf16 r = {high, low};
    return r;
}
INLINE Gf16 gf16_add(Gf16 a, Gf16 b) { return gf16(gf4_add(a.high, b.high), gf4_add(a.low, b.low)); }
INLINE Gf16 gf16_times_wz(Gf16 a) {
    return gf16(gf4_times_w(gf4_add(a.high, a.low)), gf4_times_w(gf4_times_w(a.high)));
}
INLINE Gf16 gf16_square(Gf16 a) {
    const Gf4 high = gf4_square(a.high);
    return gf16(high, gf4_add(gf4_times_w(high), gf4_square(a.low)));
}
INLINE Gf16 gf16_mul(Gf16 a, Gf16 b) {
    const Gf4 lows = gf4_mul(a.low, b.low);
    return gf16(gf4_add(gf4_mul(gf4_add(a.high, a.low), gf4_add(b.high, b.low)), lows),
                gf4_add(gf4_times_w(gf4_mul(a.high, b.high)), lows));
}
INLINE Gf16 gf16_invert(Gf16 a) {
    const Gf4 sum = gf4_add(a.high, a.low);
    const Gf4 scale = gf4_square(gf4_add(gf4_times_w(gf4_square(a.high)), gf4_mul(sum, a.low)));
    return gf16(gf4_mul(a.high, scale), gf4_mul(sum, scale));
}

INLINE Gf16 planes_nibble(Planes a, int first) {
    return gf16(gf4(a.plane[first + 3], a.plane[first + 2]), gf4(a.plane[first + 1], a.plane[first]));
}
INLINE Gf16 planes_high(Planes a) { return planes_nibble(a, 4); }
INLINE Gf16 planes_low(Planes a) { return planes_nibble(a, 0); }

// Mesa would keep an array in memory if a list initialised it.
INLINE void set_nibble(Planes *a, int first, Gf16 nibble) {
    a->plane[first] = nibble.low.low;
    a->plane[first + 1] = nibble.low.high;
    a->plane[first + 2] = nibble.high.low;
    a->plane[first + 3] = nibble.high.high;
}

INLINE Planes planes_of_nibbles(Gf16 high, Gf16 low) {
    Planes r;
    set_nibble(&r, 0, low);
    set_nibble(&r, 4, high);
    return r;
}

INLINE Planes tower_square(Planes t) {
    const Gf16 high = gf16_square(planes_high(t));
    return planes_of_nibbles(high, gf16_add(gf16_times_wz(high), gf16_square(planes_low(t))));
}

INLINE Planes tower_mul(Planes a, Planes b) {
    const Gf16 lows = gf16_mul(planes_low(a), planes_low(b));
    const Gf16 sums = gf16_mul(gf16_add(planes_high(a), planes_low(a)), gf16_add(planes_high(b), planes_low(b)));
    return planes_of_nibbles(gf16_add(sums, lows),
                             gf16_add(gf16_times_wz(gf16_mul(planes_high(a), planes_high(b))), lows));
}

INLINE Planes tower_invert(Planes t) {
    const Gf16 high = planes_high(t);
    const Gf16 low = planes_low(t);
    const Gf16 sum = gf16_add(high, low);
    const Gf16 scale = gf16_invert(gf16_add(gf16_times_wz(gf16_square(high)), gf16_mul(sum, low)));
    return planes_of_nibbles(gf16_mul(high, scale), gf16_mul(sum, scale));
}

#endif

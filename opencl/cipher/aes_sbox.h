// The AES S-box (FIPS 197 section 5.1.1) as a circuit, on 32 bytes at once. It has no table, so it is constant time.
//
// Inversion is cheap in a tower of quadratic extensions:
//
//   GF(4) = GF(2)[w] / (w^2 + w + 1)    GF(16) = GF(4)[z] / (z^2 + z + w)    GF(256) = GF(16)[y] / (y^2 + y + wz)
//
// At each level, with t^2 = t + c, the inverse of ht + l is (ht + h + l) / (ch^2 + (h + l)l).
#ifndef CLHSM_CIPHER_AES_SBOX_H
#define CLHSM_CIPHER_AES_SBOX_H

#include "base/platform.h"

// Plane b holds bit b of 32 bytes.
typedef struct {
    Word plane[8];
} Planes;

typedef struct {
    Word high, low;
} Gf4;

typedef struct {
    Gf4 high, low;
} Gf16;

// The images of the eight bits. 0x7a is a root of AES's polynomial in the tower, and the first row holds its
// powers. The second is the inverse of that map, followed by the linear part of the S-box's affine map.
TABLE uint AES_INTO_TOWER[8] = {0x01, 0x7a, 0x45, 0x48, 0x60, 0xf4, 0x6a, 0x9a};
TABLE uint AES_OUT_OF_TOWER[8] = {0x1f, 0x06, 0xab, 0x30, 0xf9, 0x39, 0xc8, 0x40};
#define AES_AFFINE_CONSTANT 0x63
// The inverses of the second map and of the first, and where the former takes the constant.
TABLE uint AES_BACK_INTO_TOWER[8] = {0x58, 0xbf, 0xbd, 0x70, 0x2b, 0x23, 0x80, 0xb0};
TABLE uint AES_BACK_OUT_OF_TOWER[8] = {0x01, 0xbd, 0xe0, 0xed, 0x42, 0xf5, 0xe5, 0x92};
#define AES_AFFINE_CONSTANT_IN_TOWER 0x44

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

INLINE Planes planes_map(Planes a, constant uint *images, uint addend) {
    Planes r;
    EACH(out, 8) {
        r.plane[out] = (Word)(0u - (addend >> out & 1));
        EACH(in, 8)
            if (images[in] >> out & 1) r.plane[out] ^= a.plane[in];
    }
    return r;
}

INLINE Planes tower_invert(Planes t) {
    const Gf16 high = gf16(gf4(t.plane[7], t.plane[6]), gf4(t.plane[5], t.plane[4]));
    const Gf16 low = gf16(gf4(t.plane[3], t.plane[2]), gf4(t.plane[1], t.plane[0]));
    const Gf16 sum = gf16_add(high, low);
    const Gf16 scale = gf16_invert(gf16_add(gf16_times_wz(gf16_square(high)), gf16_mul(sum, low)));
    const Gf16 h = gf16_mul(high, scale);
    const Gf16 l = gf16_mul(sum, scale);
    const Planes inverse = {
        {l.low.low, l.low.high, l.high.low, l.high.high, h.low.low, h.low.high, h.high.low, h.high.high}};
    return inverse;
}

INLINE Planes aes_sbox(Planes bytes) {
    return planes_map(tower_invert(planes_map(bytes, AES_INTO_TOWER, 0)), AES_OUT_OF_TOWER, AES_AFFINE_CONSTANT);
}

INLINE Planes aes_inverse_sbox(Planes bytes) {
    const Planes t = planes_map(bytes, AES_BACK_INTO_TOWER, AES_AFFINE_CONSTANT_IN_TOWER);
    return planes_map(tower_invert(t), AES_BACK_OUT_OF_TOWER, 0);
}

#endif

// The AES S-box (FIPS 197 section 5.1.1) as a circuit, on 32 bytes at once. It has no table, so it is constant time.
#ifndef CLHSM_CIPHER_AES_SBOX_H
#define CLHSM_CIPHER_AES_SBOX_H

#include "cipher/tower.h"

// The images of the eight bits. 0x7a is a root of AES's polynomial in the tower, and the first row holds its
// powers. The second is the inverse of that map, followed by the linear part of the S-box's affine map.
#define AES_INTO_TOWER IMAGES(0x01, 0x7a, 0x45, 0x48, 0x60, 0xf4, 0x6a, 0x9a)
#define AES_OUT_OF_TOWER IMAGES(0x1f, 0x06, 0xab, 0x30, 0xf9, 0x39, 0xc8, 0x40)
#define AES_AFFINE_CONSTANT 0x63
// The inverses of the second map and of the first, and where the former takes the constant.
#define AES_BACK_INTO_TOWER IMAGES(0x58, 0xbf, 0xbd, 0x70, 0x2b, 0x23, 0x80, 0xb0)
#define AES_BACK_OUT_OF_TOWER IMAGES(0x01, 0xbd, 0xe0, 0xed, 0x42, 0xf5, 0xe5, 0x92)
#define AES_AFFINE_CONSTANT_IN_TOWER 0x44

INLINE Planes aes_sbox(Planes bytes) {
    return planes_map(tower_invert(planes_map(bytes, AES_INTO_TOWER, 0)), AES_OUT_OF_TOWER, AES_AFFINE_CONSTANT);
}

INLINE Planes aes_inverse_sbox(Planes bytes) {
    const Planes t = planes_map(bytes, AES_BACK_INTO_TOWER, AES_AFFINE_CONSTANT_IN_TOWER);
    return planes_map(tower_invert(t), AES_BACK_OUT_OF_TOWER, 0);
}

#endif

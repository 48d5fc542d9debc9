// AES's round (FIPS 197) on two blocks at once. Constant time.
//
// Each byte of a plane is a row, the first at the top. Its low four bits are one block's columns, and its high four
// are the other's.
#ifndef CLHSM_CIPHER_AES_ROUND_H
#define CLHSM_CIPHER_AES_ROUND_H

#include "cipher/aes_sbox.h"

// Rows 2 and 3 move by two columns, and then rows 1 and 3 by one.
INLINE Planes aes_shift_both(Planes a) {
    EACH(b, 8) {
        const Word moved = (a.plane[b] >> 2 ^ a.plane[b]) & 0x00003333u;
        const Word half_way = a.plane[b] ^ moved ^ moved << 2;
        a.plane[b] = (half_way & 0xff00ff00u) | (half_way >> 1 & 0x00770077u) | (half_way << 3 & 0x00880088u);
    }
    return a;
}

// Row r becomes 2 * (a[r] + a[r + 1]) + a[r + 1] + (a[r + 2] + a[r + 3]).
INLINE Planes aes_mix_columns(Planes a) {
    Planes pairs;
    EACH(b, 8) pairs.plane[b] = a.plane[b] ^ rotate_left(a.plane[b], 8);
    EACH(b, 8) {
        a.plane[b] = rotate_left(a.plane[b], 8) ^ rotate_left(pairs.plane[b], 16);
        if (b > 0) a.plane[b] ^= pairs.plane[b - 1];
        if (0x1b >> b & 1) a.plane[b] ^= pairs.plane[7];
    }
    return a;
}

// All but the key.
SHARED Planes aes_round(Planes a, bool mixes) {
    a = aes_shift_both(aes_sbox(a));
    return mixes ? aes_mix_columns(a) : a;
}

#endif

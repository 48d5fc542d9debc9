// P-256 as SP 800-186 section 3.2.1.3 gives it: y^2 = x^3 - 3x + b modulo p, with a generator G of order n.
#ifndef CLHSM_CURVE_P256_CONSTANTS_H
#define CLHSM_CURVE_P256_CONSTANTS_H

#include "base/platform.h"

TABLE uint P256_P[8] = {0xffffffff, 0xffffffff, 0xffffffff, 0x00000000, 0x00000000, 0x00000000, 0x00000001, 0xffffffff};
TABLE uint P256_N[8] = {0xfc632551, 0xf3b9cac2, 0xa7179e84, 0xbce6faad, 0xffffffff, 0xffffffff, 0x00000000, 0xffffffff};

// Each times 2^255 modulo p, for fe_constant.
TABLE uint P256_STORED_B[8] = {0x14e25eef, 0x6c4e6fb1, 0x3c421848, 0x567802e7,
                               0xfb90976b, 0xf2d11055, 0x0243a41a, 0xee18030e};
TABLE uint P256_STORED_GX[8] = {0x0c548a1e, 0xbcf3986a, 0x2ff6db00, 0x3add4afe,
                                0xbbb11288, 0x3cfdb995, 0x529baae3, 0x0c482fbb};
TABLE uint P256_STORED_GY[8] = {0xe74aab05, 0x6ef929ab, 0x5d0cf22e, 0xc5a55c72,
                                0x6e90f992, 0xe9744344, 0x12c42ec2, 0x42b8ff8c};

#endif

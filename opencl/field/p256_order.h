// The field of P-256's scalars, modulo the group's order n. field.h has the contract.
#ifndef CLHSM_FIELD_P256_ORDER_H
#define CLHSM_FIELD_P256_ORDER_H

#include "field/limbs.h"

#if FIELD_F64
TABLE long MODULUS[LIMBS] = {0x1cac2fc632551, -0x24b1d0c2f6189, -0x10c6415, 0x8000000000, 0xffffffff00000};
#elif FIELD_U52
TABLE long MODULUS[LIMBS] = {0x9cac2fc632551, 0xada7179e84f3b, 0xfffffffbce6fa, 0xfffffffff, 0xffffffff0000};
TABLE uint INVERSE_SCALE[8] = {0xe7f66b79, 0xc1fc1121, 0xbe4bc402, 0x545a7321,
                               0x3573da0a, 0xfc38b684, 0x44a39c75, 0x6c67217e};
#else
TABLE long MODULUS[LIMBS] = {-0x39cdaaf, -0x231a9e8, 0x5e7a13d, 0xdf55b4e, -0x432, 0, 0x40000, -0x200000, 0x1000000};
#endif

#define MONTGOMERY_FACTOR 0x1c8aaee00bc4ful
TABLE uint STORED_ONE[8] = {0x00000000, 0x00000000, 0x00000000, 0x00000000,
                            0x00000000, 0x00000000, 0x00000000, 0x80000000};
TABLE uint STORED_SCALE[8] = {0xedd00e51, 0x1aa5f886, 0xe5fb2b2c, 0x3019dbbd,
                              0x4adafb16, 0x8a116c8e, 0xbcf65588, 0x99b84b64};
// n - 2
TABLE uint INVERSE_EXPONENT[8] = {0xfc63254f, 0xf3b9cac2, 0xa7179e84, 0xbce6faad,
                                  0xffffffff, 0xffffffff, 0x00000000, 0xffffffff};

#include "field/montgomery.h"

#endif

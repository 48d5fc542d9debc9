// ECDSA's divisions modulo n. The variant is the number of quotients: u1 = e / s and u2 = r / s for verifying, or s
// alone for signing.
#include "field/p256_order.h"

#include "field/divide.h"

STAGE(ecdsa_divide) { divide_shared(chunk, chunk.variant, CLHSM_VERDICT_BAD_SIGNATURE); }

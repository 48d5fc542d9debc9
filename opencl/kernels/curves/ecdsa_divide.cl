// ECDSA: u1 = e / s and u2 = r / s, modulo n.
#include "field/p256_order.h"

#include "field/divide.h"

#define READS_NO_SECRET 1

STAGE(ecdsa_divide) { divide_shared(chunk, 2, CLHSM_VERDICT_BAD_SIGNATURE); }

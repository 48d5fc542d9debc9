// Turns each fraction into profile B's shared secret, or into the x that gives a signature's r.
#include "field/p256.h"

#include "field/divide.h"

STAGE(p256_divide) { divide_shared(chunk, 1, CLHSM_VERDICT_BAD_POINT); }

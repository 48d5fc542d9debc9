// Profile B: turns each fraction into the shared secret.
#include "field/p256.h"

#include "field/divide.h"

STAGE(p256_divide) { divide_shared(chunk, 1, CLHSM_VERDICT_BAD_POINT); }

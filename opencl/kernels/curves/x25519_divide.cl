// Profile A: turns each fraction into the shared secret, and refuses points of low order (RFC 7748 section 6.1).
#include "field/f25519.h"

#include "field/divide.h"

STAGE(x25519_divide) { divide_shared(chunk, 1, CLHSM_VERDICT_BAD_POINT); }

// ECDSA signing: sets up the division s = (e + r d) / k.
#include "curve/ecdsa_signing.h"
#include "field/p256_order.h"

STAGE(ecdsa_numerator) {
    const Number x = scratch_load(chunk, ROW_QUOTIENT);
    const Element product = fe_times(fe_from_number(x), fe_from_number(chunk_key(chunk)));
    scratch_store(chunk, ROW_NONCE_X, x);
    scratch_store(chunk, ROW_QUOTIENT, fe_to_number(fe_plus(fe_from_number(scratch_load(chunk, ROW_E)), product)));
    scratch_store(chunk, ROW_DENOMINATOR, scratch_load(chunk, ROW_NONCE));
}

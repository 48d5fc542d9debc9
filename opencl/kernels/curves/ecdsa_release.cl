// ECDSA signing: writes r and s if the signature has passed both checks, and otherwise zeros.
#include "curve/ecdsa_signing.h"
#include "curve/p256_constants.h"
#include "field/p256.h"

STAGE(ecdsa_release) {
    const Number x = scratch_load(chunk, ROW_NONCE_X);
    const Element z = fe_unpack(scratch_load(chunk, ROW_DENOMINATOR));
    const Element gap = fe_minus(fe_unpack(scratch_load(chunk, ROW_QUOTIENT)), fe_times(fe_from_number(x), z));
    // No input is to blame for a failure here, whatever an earlier stage has called it.
    const Mask is_sound = mask_if(chunk_is_ok(chunk) & fe_is_zero(gap) & (fe_is_zero(z) ^ 1u) &
                                  number_is_less(x, number_constant(P256_P)));
    *scratch_word(chunk, ROW_VERDICT) = word_select(is_sound, (Word)(CLHSM_VERDICT_OK), (Word)(CLHSM_VERDICT_FAULT));

    Number reduced;
    const Word is_below_n = number_subtract(&reduced, x, number_constant(P256_N));
    const Number r = number_select(mask_if(is_below_n), x, reduced);
    const Number s = scratch_load(chunk, ROW_S);
    const Bytes output = chunk_output(chunk);
    EACH(k, 8) {
        chunk_write(chunk, output, 4 * k, r.word[7 - k] & is_sound.bits);
        chunk_write(chunk, output, 32 + 4 * k, s.word[7 - k] & is_sound.bits);
    }
    chunk_finish(chunk);
}

// ECDSA signing: derives the nonce k. For the check, it also tests s against k, and leaves k / 2.
#include "curve/ecdsa_data.h"
#include "curve/ecdsa_signing.h"
#include "field/p256_order.h"

// SHA-256(d, random, e, 0) and SHA-256(d, random, e, 1), as one number modulo n. With 512 bits it has no bias that
// could ever show, and no value needs to be refused (FIPS 186-5 appendix A.3.1).
INLINE Element derive_nonce(Number key, Number random, Number e) {
    Sha256Block block;
    EACH(k, 8) {
        block.word[k] = key.word[7 - k];
        block.word[k + 8] = random.word[7 - k];
    }
    const Sha256 keyed = sha256_compress(sha256_start(), block);
    EACH(k, 8) {
        block.word[k] = e.word[7 - k];
        block.word[k + 8] = (Word)(k == 7 ? 8u * 97 : 0u);
    }
    Element nonce = fe_unpack(number_small(0));
    ROLLED for (uint counter = 0; counter < 2; counter++) {
        block.word[8] = (Word)(counter << 24 | 0x800000u);
        const Element digit = fe_from_number(number_of_sha256(sha256_compress(keyed, block)));
        nonce = fe_combine(2, fe_times(nonce, fe_constant(STORED_SCALE)), 1, digit); // that constant is 2^255
    }
    return nonce;
}

STAGE(ecdsa_nonce) {
    const bool is_check = (chunk.variant & CLHSM_SIGNING_CHECKS) != 0;
    Number key;
    EACH(k, 8) key.word[k] = (Word)(is_check ? ~chunk.key[CLHSM_SIGNING_KEY_COMPLEMENT + k] : chunk.key[k]);
    const Bytes data = chunk_input(chunk, COLUMN_SIGNED_DATA);
    const Number e = (chunk.variant & CLHSM_SIGNING_HASHES) != 0 ? number_of_message(data) : number_of_digest(data);
    Element nonce = derive_nonce(key, bytes_number(chunk_input(chunk, COLUMN_RANDOM), 0), e);

    if (is_check) {
        const Number plain_s = scratch_load(chunk, ROW_QUOTIENT);
        const Element r = fe_from_number(scratch_load(chunk, ROW_NONCE_X));
        const Element numerator = fe_plus(fe_from_number(e), fe_times(r, fe_from_number(key)));
        const Word is_right = fe_is_zero(fe_minus(fe_times(fe_from_number(plain_s), nonce), numerator));
        chunk_require(chunk, is_right & ((fe_is_zero(r) | fe_is_zero(numerator)) ^ 1u), CLHSM_VERDICT_FAULT);
        scratch_store(chunk, ROW_S, plain_s);

        Number stored_half = number_small(0);
        stored_half.word[7] = (Word)(1u << (CLHSM_STORED_SCALE_BITS - 1) % 32);
        nonce = fe_times(nonce, fe_stored(stored_half));
    } else {
        chunk_begin(chunk);
        scratch_store(chunk, ROW_E, e);
    }
    scratch_store(chunk, ROW_NONCE, fe_to_number(nonce));
}

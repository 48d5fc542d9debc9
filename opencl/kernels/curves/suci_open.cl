// Both profiles: derives the keys from the shared secret, checks the MAC and decrypts (TS 33.501 annex C.3.3).
// An item is the ephemeral key, the ciphertext and the tag. An item that has failed gets zeros for its plaintext.
#include "base/stage.h"
#include "cipher/aes128.h"
#include "hash/hmac_sha256.h"
#include "hash/x963_kdf.h"

STAGE(suci_open) {
    const Bytes item = chunk_input(chunk, 0);
    const Bytes plaintext = chunk_output(chunk);
    const Word tag_position = item.size.all - (uint)CLHSM_SUCI_TAG_BYTES;
    const Word point_size = tag_position - plaintext.size.all;
    const Bytes ciphertext = bytes_slice(item, point_size, plaintext.size.all);
    const Bytes tag = bytes_slice(item, tag_position, (Word)((uint)CLHSM_SUCI_TAG_BYTES));

    // X25519 writes its secret little-endian, and its key has no format byte. No address may come from scratch, all of
    // which scripts/secret_branches.py takes for secret.
    const Word format = *scratch_word(chunk, ROW_POINT_FORMAT);
    const Number x = scratch_load(chunk, ROW_QUOTIENT);
    const Number secret = number_select(mask_if(is_zero(format)), number_reverse_bytes(x), x);
    const Number ephemeral = bytes_number(bytes_slice(item, point_size & 1u, (Word)(32u)), 0);

    const Sha256 mac = hmac_sha256(x963_kdf_block(secret, 2, format, ephemeral), ciphertext);
    const Word difference = (mac.word[0] ^ bytes_word(tag, 0)) | (mac.word[1] ^ bytes_word(tag, 4));
    chunk_require(chunk, is_zero(difference), CLHSM_VERDICT_BAD_MAC);
    const Mask release = mask_if(chunk_is_ok(chunk));

    const Sha256 derived = x963_kdf_block(secret, 1, format, ephemeral);
    AesBlock key;
    AesBlock counter;
    EACH(k, 4) {
        key.word[k] = derived.word[k];
        counter.word[k] = derived.word[k + 4];
    }
    const uint longest = bytes_longest(ciphertext);
    ROLLED for (uint position = 0; position < longest; position += 16) {
        const AesBlock stream = aes128_encrypt(key, counter);
        counter.word[3] += 1u; // only the low 32 bits count (annex C.3.4)
        EACH(k, 4) {
            const Word word = bytes_padded_word(ciphertext, position + 4 * k, 0) ^ stream.word[k];
            chunk_write(chunk, plaintext, position + 4 * k, word & release.bits);
        }
    }
    chunk_finish(chunk);
}

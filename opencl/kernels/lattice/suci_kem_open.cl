// The quantum-safe SUCIs of docs/guides/post-quantum.md, after mlkem_decapsulate and, for X-Wing, x25519_divide. An
// item is the KEM's ciphertext, the concealed bytes and the tag. An item that has failed gets zeros for its plaintext.
#include "cipher/aes256.h"
#include "hash/hmac_sha256.h"
#include "hash/keccak.h"
#include "lattice/mlkem_rows.h"

INLINE Word big_endian(Word a) { return (rotate_left(a, 8) & 0x00ff00ffu) | (rotate_left(a, 24) & 0xff00ff00u); }

INLINE AesBlock aes_block_at(Rows rows) {
    AesBlock block;
    EACH(k, 4) block.word[k] = big_endian(ROW(rows, k));
    return block;
}

// X-Wing's combiner, on the secret in the tile. X25519's ciphertext belongs after ML-KEM's.
INLINE void xwing_combine(Chunk chunk, Rows tile, uint lattice_rows) {
    const Rows point = &ROW(tile, KEM_RECEIVED + lattice_rows);
    const Rows all = &ROW(tile, KEM_STREAM);
    rows_read(point, chunk_input(chunk, 0), 4 * lattice_rows, 8);
    rows_copy(all, &ROW(tile, KEM_SECRET), 8);
    EACH(k, 8) ROW(all, 8 + k) = *scratch_word(chunk, ROW_QUOTIENT + k);
    rows_copy(&ROW(all, 16), point, 8);
    rows_from_key(&ROW(all, 24), chunk.key + CLHSM_KEY_X25519_POINT, 8);
    ROW(all, 32) = (Word)(0x2f2f2e5cu); // the label is 5c2e2f2f5e5c
    sponge(&ROW(tile, KEM_SECRET), 8, all, 33, (Word)(0x5c5eu | SHA3_END << 16), SHA3_256_RATE);
}

STAGE(suci_kem_open) {
    const Rows tile = chunk_tile(chunk, CLHSM_MLKEM_ROWS);
    const bool is_xwing = chunk.variant == CLHSM_FOR_SUCI + CLHSM_MLKEM_768;
    const uint lattice_rows = mlkem_ciphertext_rows(chunk_set(chunk));
    const uint kem_rows = lattice_rows + (is_xwing ? 8 : 0);
    if (is_xwing) xwing_combine(chunk, tile, lattice_rows);

    const Rows keys = &ROW(tile, KEM_STREAM);
    ROW(tile, KEM_LABEL) = (Word)(0x49435553u); // "SUCI"
    ROW(tile, KEM_LABEL + 1) = (Word)((uint)(is_xwing ? CLHSM_SCHEME_XWING : CLHSM_SCHEME_MLKEM) << 24);
    shake256(keys, 20, &ROW(tile, KEM_LABEL), KEM_RECEIVED + kem_rows);

    const Bytes item = chunk_input(chunk, 0);
    const Bytes plaintext = chunk_output(chunk);
    const Bytes ciphertext = bytes_slice(item, (Word)(4 * kem_rows), plaintext.size.all);
    const Bytes tag = bytes_slice(ciphertext, plaintext.size.all, (Word)((uint)CLHSM_KEM_SUCI_TAG_BYTES));
    Sha256 mac;
    EACH(k, 8) mac.word[k] = big_endian(ROW(keys, 12 + k));
    mac = hmac_sha256(mac, ciphertext);
    Word difference = (Word)(0u);
    EACH(k, CLHSM_KEM_SUCI_TAG_BYTES / 4) difference |= mac.word[k] ^ bytes_word(tag, 4 * k);
    chunk_require(chunk, is_zero(difference), CLHSM_VERDICT_BAD_MAC);
    const Mask release = mask_if(chunk_is_ok(chunk));

    AesBlock counter = aes_block_at(&ROW(keys, 8));
    const uint longest = bytes_longest(ciphertext);
    ROLLED for (uint position = 0; position < longest; position += 16) {
        const AesBlock stream = aes256_encrypt(aes_block_at(keys), aes_block_at(&ROW(keys, 4)), counter);
        counter.word[3] += 1u;
        EACH(k, 4) {
            const Word word = bytes_padded_word(ciphertext, position + 4 * k, 0) ^ stream.word[k];
            chunk_write(chunk, plaintext, position + 4 * k, word & release.bits);
        }
    }
    chunk_finish(chunk);
}

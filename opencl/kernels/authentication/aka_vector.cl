// Writes an authentication vector from the results of f1 to f5. Its variant is the vector's form, and all but Luna's
// have keys that are derived from CK and IK (TS 33.220 annex B.2). An item that has failed gets zeros.
#include "cipher/quintet.h"
#include "hash/hmac_sha256.h"

#define PUBLIC_KEY_WORDS 5

// What follows the network in a message: the other parameters, each with its length, and the byte that ends SHA-256's
// input. It has room to move by three bytes.
#define TAIL_WORDS 11
typedef struct {
    Word word[TAIL_WORDS];
} Tail;

INLINE Tail tail_for_key(Chunk chunk) {
    Tail tail;
    EACH(k, TAIL_WORDS) tail.word[k] = (Word)(0u);
    tail.word[0] = *scratch_word(chunk, ROW_MASKED_SQN);
    tail.word[1] = (*scratch_word(chunk, ROW_MASKED_SQN + 1) & 0xffff0000u) | 6u;
    tail.word[2] = (Word)(0x80000000u);
    return tail;
}

INLINE Tail tail_for_response(Chunk chunk, uint res_size) {
    const Bytes rand = chunk_input(chunk, COLUMN_RAND);
    Tail tail;
    EACH(k, 4) tail.word[k] = bytes_word(rand, 4 * k);
    Word before = (Word)(16u);
    EACH(k, TAIL_WORDS - 4) {
        Word next = (Word)(4u * k == res_size ? res_size << 16 | 0x8000u : 0u);
        if (k < 4 && 4u * k < res_size) next = *scratch_word(chunk, ROW_RES + k);
        tail.word[4 + k] = before << 16 | next >> 16;
        before = next;
    }
    return tail;
}

// Where the tail starts depends on the network, so it goes through scratch, which unlike registers has addresses.
INLINE Sha256 hash_message(Chunk chunk, Sha256 state, uint code_change, Tail tail, uint tail_size) {
    const uint prefix_size = chunk.key[CLHSM_AKA_PREFIX_SIZE];
    const uint shift = prefix_size % 4 * 8;
    Word before = (Word)(0u);
    EACH(k, TAIL_WORDS) {
        *scratch_word(chunk, ROW_MESSAGE + k) = before << 1 << (31 - shift) | tail.word[k] >> shift;
        before = tail.word[k];
    }
    const uint size = prefix_size + tail_size;
    const uint blocks = (size + 8) / 64 + 1;
    ROLLED for (uint index = 0; index < blocks; index++) {
        Sha256Block block;
        EACH(t, 16) {
            const uint prefix = chunk.key[CLHSM_AKA_PREFIX + t] ^ (t == 0 ? code_change << 24 : 0u);
            const uint place = 16 * index + t - prefix_size / 4; // which wraps before the tail
            block.word[t] = (Word)(index == 0 ? prefix : 0u);
            if (place < TAIL_WORDS) block.word[t] |= *scratch_word(chunk, ROW_MESSAGE + place);
        }
        if (index + 1 == blocks) block.word[15] = (Word)(8 * (64 + size));
        state = sha256_compress(state, block);
    }
    return state;
}

INLINE void write_rows(Chunk chunk, uint position, uint row, uint count, Mask release) {
    const Bytes vector = chunk_output(chunk);
    ROLLED for (uint k = 0; k < count; k++)
        chunk_write(chunk, vector, position + 4 * k, *scratch_word(chunk, row + k) & release.bits);
}

// The derived values take the places of CK, IK and RES.
INLINE void derive(Chunk chunk, uint res_size) {
    Sha256 key;
    EACH(k, 8) key.word[k] = *scratch_word(chunk, ROW_CK + k);
    const Sha256 inner = hmac_start(key, HMAC_INNER_PAD);
    const Sha256 outer = hmac_start(key, HMAC_OUTER_PAD);
    ROLLED for (uint is_response = 0; is_response <= (chunk.variant == CLHSM_AKA_5G); is_response++) {
        Tail tail = tail_for_key(chunk);
        if (is_response) tail = tail_for_response(chunk, res_size);
        // The function code of XRES* is that of K_AUSF with its last bit set.
        const Sha256 derived =
            hmac_finish(outer, hash_message(chunk, inner, is_response, tail, is_response ? 20 + res_size : 8));
        if (is_response) {
            EACH(k, 4) *scratch_word(chunk, ROW_RES + k) = derived.word[4 + k];
        } else {
            EACH(k, 8) *scratch_word(chunk, ROW_CK + k) = derived.word[k];
        }
    }
}

STAGE(aka_vector) {
    const Mask release = mask_if(chunk_is_ok(chunk));
    const uint res_size = chunk.key[CLHSM_AKA_RES_SIZE];
    const Bytes vector = chunk_output(chunk);
    const Bytes rand = chunk_input(chunk, COLUMN_RAND);
    EACH(k, 4) chunk_write(chunk, vector, 4 * k, bytes_word(rand, 4 * k) & release.bits);
    if (chunk.variant == CLHSM_AKA_LUNA) {
        write_rows(chunk, 16, ROW_RES, res_size / 4, release);
        write_rows(chunk, 16 + res_size, ROW_CK, 8, release);
        write_rows(chunk, 48 + res_size, ROW_MASKED_SQN, 2, release);
        write_rows(chunk, 54 + res_size, ROW_MAC, 2, release); // over AMF
    } else {
        derive(chunk, res_size);
        write_rows(chunk, 16, ROW_MASKED_SQN, 4, release);
        write_rows(chunk, 32, ROW_CK, 8, release);
        write_rows(chunk, 64, ROW_RES, chunk.variant == CLHSM_AKA_5G ? 4 : res_size / 4, release);
    }
    chunk_finish(chunk);
}

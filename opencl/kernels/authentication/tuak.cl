// TUAK's f1 to f5 (TS 35.231 section 6) from a wrapped subscriber key, with a MAC of 8 bytes, and CK and IK of 16.
#include "cipher/aes_unwrap.h"
#include "cipher/quintet.h"
#include "hash/keccak.h"

#define PUBLIC_KEY_WORDS 5

// Every field enters and leaves the state with its bytes reversed, so its big-endian words need only change places.
INLINE void add_field(Keccak *state, int first, Number field, int words) {
    EACH(k, words) keccak_add(state, first + words - 1 - k, field.word[k]);
}

INLINE void store_field(Chunk chunk, uint row, const Keccak *state, int first, int words) {
    EACH(k, words) *scratch_word(chunk, row + k) = keccak_word(state, first + words - 1 - k);
}

STAGE(tuak) {
    const Bytes own_top = chunk_input(chunk, COLUMN_OPERATOR_KEY);
    const Bytes wrapped_key = chunk_input(chunk, COLUMN_KEY);
    const Word key_is_long = is_equal(wrapped_key.size.all, (Word)(40u));
    const Word top_is_wrapped = is_equal(own_top.size.all, (Word)(40u));
    LongPair given;
    EACH(k, 10) {
        given.of[0].word[k] = bytes_padded_word(wrapped_key, 4 * k, 0);
        given.of[1].word[k] = bytes_padded_word(own_top, 4 * k, 0);
    }
    const AesSchedule storage_key = {chunk.key + CLHSM_AKA_ROUND_KEYS, chunk.key[CLHSM_AKA_ROUNDS]};
    const LongPair opened = aes_unwrap_two_long(storage_key, given, key_is_long);
    const Word key_is_sound = is_check_value(opened.of[0].word[0], opened.of[0].word[1], 16u + 16u * key_is_long);
    const Word top_is_sound = is_check_value(opened.of[1].word[0], opened.of[1].word[1], (Word)(32u));
    chunk_begin(chunk);
    chunk_require(chunk, key_is_sound & (top_is_sound | (top_is_wrapped ^ 1u)), CLHSM_VERDICT_BAD_KEY);

    // A short key has zeros before it.
    const Mask takes_all = mask_if(key_is_long);
    Number key;
    Number topc;
    EACH(k, 8) {
        key.word[k] =
            word_select(takes_all, opened.of[0].word[2 + k], k < 4 ? (Word)(0u) : opened.of[0].word[2 + (k & 3)]);
        topc.word[k] = operator_word(chunk, k, top_is_wrapped, opened.of[1].word[2 + k]);
    }

    enum { MAKES_TOPC, MAKES_MAC, MAKES_THE_REST };
    const uint res_size = chunk.key[CLHSM_AKA_RES_SIZE];
    ROLLED for (uint step = chunk.key[CLHSM_AKA_IS_OPC] ? MAKES_MAC : MAKES_TOPC; step <= MAKES_THE_REST; step++) {
        Keccak state;
        EACH(i, 25) state.at[i] = (Long)(0ul);
        add_field(&state, 0, topc, 8);
        const uint instance = step == MAKES_TOPC ? 0 : step == MAKES_MAC ? 0x08 : 0x40 | (res_size & 0x38);
        keccak_add(&state, 8, 0x312e3000u | instance | key_is_long); // "1.0"
        keccak_add(&state, 9, (Word)(0x5455414bu));                  // "TUAK"
        if (step != MAKES_TOPC) {
            const Bytes rand = chunk_input(chunk, COLUMN_RAND);
            EACH(k, 4) keccak_add(&state, 13 - k, bytes_word(rand, 4 * k));
        }
        if (step == MAKES_MAC)
            EACH(k, 2) keccak_add(&state, 15 - k, sequence_word(chunk, k));
        add_field(&state, 16, key, 8);
        keccak_add(&state, 24, (Word)(SHAKE_END));
        keccak_add(&state, 33, (Word)(0x80000000u));
        LOOP(iteration, chunk.key[CLHSM_AKA_ITERATIONS]) keccak_permute(&state);

        if (step == MAKES_TOPC) {
            EACH(k, 8) topc.word[k] = keccak_word(&state, 7 - k);
        } else if (step == MAKES_MAC) {
            store_field(chunk, ROW_MAC, &state, 0, 2);
        } else {
            EACH(k, 4)
                if (4u * k < res_size) *scratch_word(chunk, ROW_RES + res_size / 4 - 1 - k) = keccak_word(&state, k);
            store_field(chunk, ROW_CK, &state, 8, 4);
            store_field(chunk, ROW_IK, &state, 16, 4);
            const Word low = keccak_word(&state, 24);
            store_masked_sqn(chunk, keccak_word(&state, 25) << 16 | low >> 16, low << 16);
        }
    }
}

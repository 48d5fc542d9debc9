// Milenage's f1 to f5 (TS 35.206 section 4.1) from a wrapped subscriber key.
#include "cipher/aes_unwrap.h"
#include "cipher/quintet.h"

#define PUBLIC_KEY_WORDS 2

INLINE AesBlock block_xor(AesBlock a, AesBlock b) {
    EACH(k, 4) a.word[k] ^= b.word[k];
    return a;
}

INLINE AesBlock key_block(Chunk chunk, uint word) {
    AesBlock r;
    EACH(k, 4) r.word[k] = (Word)(chunk.key[word + k]);
    return r;
}

// Towards the first bit. An operator's rotations may be secret.
INLINE AesBlock block_rotate(AesBlock a, uint bits) {
    EACH(level, 7) {
        const int distance = 1 << level;
        const Mask moves = mask_if((Word)(bits >> level & 1));
        const AesBlock before = a;
        EACH(k, 4) {
            const Word moved = distance < 32
                                   ? before.word[k] << (distance & 31) | before.word[(k + 1) & 3] >> (-distance & 31)
                                   : before.word[(k + distance / 32) & 3];
            a.word[k] = word_select(moves, moved, before.word[k]);
        }
    }
    return a;
}

STAGE(milenage) {
    const Bytes own_op = chunk_input(chunk, COLUMN_OPERATOR_KEY);
    const Bytes wrapped_key = chunk_input(chunk, COLUMN_KEY);
    WrappedPair given;
    EACH(k, 6) {
        given.of[0].word[k] = bytes_word(wrapped_key, 4 * k);
        given.of[1].word[k] = bytes_padded_word(own_op, 4 * k, 0);
    }
    const AesSchedule storage_key = {chunk.key + CLHSM_AKA_ROUND_KEYS, chunk.key[CLHSM_AKA_ROUNDS]};
    const WrappedPair opened = aes_unwrap_two(storage_key, given);

    const Word op_is_wrapped = is_equal(own_op.size.all, (Word)(24u));
    const Word key_is_sound = is_check_value(opened.of[0].word[0], opened.of[0].word[1], (Word)(16u));
    const Word op_is_sound = is_check_value(opened.of[1].word[0], opened.of[1].word[1], (Word)(16u));
    chunk_begin(chunk);
    chunk_require(chunk, key_is_sound & (op_is_sound | (op_is_wrapped ^ 1u)), CLHSM_VERDICT_BAD_KEY);

    const Bytes rand_bytes = chunk_input(chunk, COLUMN_RAND);
    AesBlock key;
    AesBlock opc;
    AesBlock rand;
    EACH(k, 4) {
        key.word[k] = opened.of[0].word[2 + k];
        opc.word[k] = operator_word(chunk, k, op_is_wrapped, opened.of[1].word[2 + k]);
        rand.word[k] = bytes_word(rand_bytes, 4 * k);
    }
    if (!chunk.key[CLHSM_AKA_IS_OPC]) opc = block_xor(opc, aes128_encrypt(key, opc));
    const AesBlock temp = aes128_encrypt(key, block_xor(rand, opc));
    AesBlock in1;
    EACH(k, 2) in1.word[k] = in1.word[2 + k] = sequence_word(chunk, k);

    ROLLED for (uint index = 0; index < 4; index++) { // OUT1 to OUT4
        AesBlock out = block_rotate(block_xor(index == 0 ? in1 : temp, opc), chunk.key[CLHSM_AKA_R + index]);
        out = block_xor(out, key_block(chunk, CLHSM_AKA_C + 4 * index));
        out = block_xor(aes128_encrypt(key, index == 0 ? block_xor(out, temp) : out), opc);
        if (index == 0) {
            EACH(k, 2) *scratch_word(chunk, ROW_MAC + k) = out.word[k];
        } else if (index == 1) {
            store_masked_sqn(chunk, out.word[0], out.word[1]);
            EACH(k, 2) *scratch_word(chunk, ROW_RES + k) = out.word[2 + k];
        } else {
            EACH(k, 4) *scratch_word(chunk, (index == 2 ? ROW_CK : ROW_IK) + k) = out.word[k];
        }
    }
}

// A Milenage authentication vector (TS 35.206 section 4.1) from a wrapped subscriber key. An item is its OP or OPc
// (nothing, 16 bytes, or 24 wrapped), its wrapped key, SQN with or without AMF, and RAND. One that fails gets zeros.
#include "base/stage.h"
#include "cipher/aes_unwrap.h"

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
    const Bytes own_op = chunk_input(chunk, 0);
    const Bytes wrapped_key = chunk_input(chunk, 1);
    WrappedPair given;
    EACH(k, 6) {
        given.of[0].word[k] = bytes_word(wrapped_key, 4 * k);
        given.of[1].word[k] = bytes_padded_word(own_op, 4 * k, 0);
    }
    const AesSchedule storage_key = {chunk.key + CLHSM_MILENAGE_ROUND_KEYS, chunk.key[CLHSM_MILENAGE_ROUNDS]};
    const WrappedPair opened = aes_unwrap_two(storage_key, given);

    const Word op_is_wrapped = is_equal(own_op.size.all, (Word)(24u));
    chunk_begin(chunk);
    chunk_require(chunk, unwrapped_is_sound(opened.of[0]) & (unwrapped_is_sound(opened.of[1]) | (op_is_wrapped ^ 1u)),
                  CLHSM_VERDICT_BAD_KEY);
    const Mask release = mask_if(chunk_is_ok(chunk));

    const Bytes vector = chunk_output(chunk);
    const Bytes rand_bytes = chunk_input(chunk, 3);
    const Mask takes_wrapped = mask_if(op_is_wrapped);
    const Mask takes_shared = mask_if(is_zero(own_op.size.all));
    AesBlock key;
    AesBlock opc = key_block(chunk, CLHSM_MILENAGE_OP);
    AesBlock rand;
    EACH(k, 4) {
        key.word[k] = opened.of[0].word[2 + k];
        const Word own = word_select(takes_wrapped, opened.of[1].word[2 + k], given.of[1].word[k]);
        opc.word[k] = word_select(takes_shared, opc.word[k], own);
        rand.word[k] = bytes_word(rand_bytes, 4 * k);
        chunk_write(chunk, vector, 4 * k, rand.word[k] & release.bits);
    }
    if (!chunk.key[CLHSM_MILENAGE_IS_OPC]) opc = block_xor(opc, aes128_encrypt(key, opc));
    const AesBlock temp = aes128_encrypt(key, block_xor(rand, opc));

    const Bytes sqn = chunk_input(chunk, 2);
    const Word shared_amf = mask_if(is_equal(sqn.size.all, (Word)(6u))).bits & chunk.key[CLHSM_MILENAGE_AMF];
    AesBlock in1;
    in1.word[0] = in1.word[2] = bytes_word(sqn, 0);
    in1.word[1] = in1.word[3] = bytes_padded_word(sqn, 4, 0) | shared_amf;

    // OUT4 down to OUT1, since MAC-A overwrites the two bytes that are written after SQN xor AK.
    ROLLED for (int index = 3; index >= 0; index--) {
        AesBlock out = block_rotate(block_xor(index == 0 ? in1 : temp, opc), chunk.key[CLHSM_MILENAGE_R + index]);
        out = block_xor(out, key_block(chunk, CLHSM_MILENAGE_C + 4 * index));
        out = block_xor(aes128_encrypt(key, index == 0 ? block_xor(out, temp) : out), opc);
        EACH(k, 4) {
            const bool is_mask = index == 1 && k < 2;
            const uint start = index == 0 ? 62 : is_mask ? 56 : index == 1 ? 8 : 16 * index - 8;
            const Word word = is_mask ? out.word[k] ^ in1.word[k] : out.word[k];
            chunk_write(chunk, vector, start + 4 * k, word & release.bits);
        }
    }
    chunk_finish(chunk);
}

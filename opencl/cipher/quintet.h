// What the kernels for authentication vectors share. An item is its operator key (nothing, plain or wrapped), its
// wrapped key, SQN with or without AMF, and RAND. The first stage leaves the results of f1 to f5 in scratch.
#ifndef CLHSM_CIPHER_QUINTET_H
#define CLHSM_CIPHER_QUINTET_H

#include "base/stage.h"

enum { COLUMN_OPERATOR_KEY, COLUMN_KEY, COLUMN_SEQUENCE, COLUMN_RAND };

// Of big-endian words.
enum {
    ROW_MASKED_SQN = 2, // with AMF after it, and then MAC-A: together they are AUTN
    ROW_MAC = 4,
    ROW_RES = 6,
    ROW_CK = 10,
    ROW_IK = 14,
    ROW_MESSAGE = 18,
};

// One of the two words of SQN and AMF.
INLINE Word sequence_word(Chunk chunk, uint index) {
    const Bytes given = chunk_input(chunk, COLUMN_SEQUENCE);
    if (index == 0) return bytes_word(given, 0);
    const Word shared_amf = mask_if(is_equal(given.size.all, (Word)(6u))).bits & chunk.key[CLHSM_AKA_AMF];
    return bytes_padded_word(given, 4, 0) | shared_amf;
}

// AK is the first six bytes of the two words.
INLINE void store_masked_sqn(Chunk chunk, Word first, Word second) {
    *scratch_word(chunk, ROW_MASKED_SQN) = sequence_word(chunk, 0) ^ first;
    *scratch_word(chunk, ROW_MASKED_SQN + 1) = sequence_word(chunk, 1) ^ (second & 0xffff0000u);
}

// A word of the item's operator key, from whichever place it has.
INLINE Word operator_word(Chunk chunk, uint index, Word is_wrapped, Word unwrapped) {
    const Bytes given = chunk_input(chunk, COLUMN_OPERATOR_KEY);
    const Word own = word_select(mask_if(is_wrapped), unwrapped, bytes_padded_word(given, 4 * index, 0));
    return word_select(mask_if(is_zero(given.size.all)), (Word)(chunk.key[CLHSM_AKA_OP + index]), own);
}

#endif

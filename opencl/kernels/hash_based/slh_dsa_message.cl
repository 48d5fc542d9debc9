// H_msg (FIPS 205 section 11.2.1), into the first sixteen rows of the tile. The first input is the signature, which
// starts with R. M' is the second input and then the third.
#include "hash/joined.h"
#include "hash/sha256.h"
#include "hash/slh_dsa_contract.h"

#define READS_NO_SECRET 1

#define HEAD_SIZE 48u // R and the public key

INLINE uint hashed_word(global const uchar *r, global const uint *key, Joined message, uint position) {
    if (position < 16) return load_be32(r + position);
    if (position < HEAD_SIZE) return key[position / 4 - 4];
    const uint word = joined_word(message, position - HEAD_SIZE, 0x80);
    return word << 24 | (word & 0xff00) << 8 | (word >> 8 & 0xff00) | word >> 24;
}

// Lanes with shorter messages start later, so that all end together.
INLINE Sha256 hash_message(Chunk chunk) {
    const Bytes signature = chunk_input(chunk, 0);
    const Bytes prefix = chunk_input(chunk, 1);
    const Bytes message = chunk_input(chunk, 2);
    const Word size = HEAD_SIZE + prefix.size.all + message.size.all;
    const Word own_blocks = (size + 8u) / 64u + 1u;
    Sha256 state = sha256_start();
    ROLLED for (uint left = greatest_lane(own_blocks); left > 0; left--) {
        const WordLanes index = {own_blocks - left}; // which wraps around until its lane starts
        WordLanes words[16];
        LOOP(lane, LANES) {
            const Joined joined = joined_in_lane(prefix, message, lane);
            global const uchar *r = signature.base + LANE(signature.offset, lane);
            LOOP(t, 16) LANE(words[t], lane) = hashed_word(r, chunk.key, joined, 64 * LANE(index, lane) + 4 * t);
        }
        Sha256Block block;
        EACH(t, 16) block.word[t] = words[t].all;
        if (left == 1) block.word[15] = size << 3;
        const Mask is_first = mask_if(is_zero(index.all));
        EACH(k, 8) state.word[k] = word_select(is_first, (Word)(SHA256_INITIAL[k]), state.word[k]);
        state = sha256_compress(state, block);
    }
    return state;
}

STAGE(slh_dsa_message) {
    const Rows tile = chunk_tile(chunk, CLHSM_SLH_DSA_ROWS);
    const Sha256 digest = hash_message(chunk);

    // MGF1, whose seed of R, PK.seed and that digest fills one block.
    Sha256Block block;
    EACH(k, 4) block.word[k] = bytes_word(chunk_input(chunk, 0), 4 * k);
    EACH(k, 4) block.word[4 + k] = (Word)(chunk.key[k]);
    EACH(k, 8) block.word[8 + k] = digest.word[k];
    const Sha256 seeded = sha256_compress(sha256_start(), block);
    LOOP(counter, 2) {
        EACH(t, 16) block.word[t] = (Word)(t == 0 ? counter : t == 1 ? 1u << 31 : t == 15 ? 8u * 68 : 0u);
        const Sha256 mask = sha256_compress(seeded, block);
        EACH(k, 8) ROW(tile, 8 * counter + k) = mask.word[k];
    }
}

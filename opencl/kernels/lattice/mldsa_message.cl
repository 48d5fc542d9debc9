// Hashes tr and M' into mu (FIPS 204 algorithms 7 and 8), and leaves each item pending. M' is the second input and then
// the third, whose lengths differ from lane to lane. With CLHSM_MU_IS_GIVEN, the third is mu itself.
#include "hash/joined.h"
#include "hash/keccak.h"
#include "lattice/mldsa_rows.h"

#define READS_NO_SECRET 1

INLINE void hash_mu(Chunk chunk) {
    const uint block_size = 4 * SHAKE256_RATE;
    const Bytes prefix = chunk_input(chunk, 1);
    const Bytes message = chunk_input(chunk, 2);
    const Bytes all = bytes_slice(message, (Word)(0u), 64u + prefix.size.all + message.size.all);
    const Word last_block = all.size.all / block_size;

    Keccak state;
    Word mu[16];
    EACH(i, 25) state.at[i] = (Long)(0ul);
    EACH(i, 16) mu[i] = (Word)(0u);
    const uint blocks = bytes_longest(all) / block_size + 1;
    LOOP(block, blocks) {
        WordLanes words[SHAKE256_RATE];
        LOOP(lane, LANES) {
            const Joined joined = joined_in_lane(prefix, message, lane);
            LOOP(i, SHAKE256_RATE) {
                const uint position = block * block_size + 4 * i;
                LANE(words[i], lane) = position < 64 ? chunk.key[CLHSM_KEY_PUBLIC_HASH + position / 4]
                                                     : joined_word(joined, position - 64, SHAKE_END);
            }
        }
        const Word is_last = is_equal(last_block, (Word)(block));
        EACH(i, SHAKE256_RATE) keccak_add(&state, i, words[i].all);
        keccak_add(&state, SHAKE256_RATE - 1, is_last << 31);
        keccak_permute(&state);
        EACH(i, 16) mu[i] |= keccak_word(&state, i) & (0u - is_last);
    }
    EACH(i, 16) *scratch_word(chunk, ROW_MU + i) = mu[i];
}

INLINE void copy_mu(Chunk chunk) {
    const Bytes mu = chunk_input(chunk, 2);
    LOOP(i, 16) {
        WordLanes word;
        LOOP(lane, LANES)
        LANE(word, lane) = LANE(mu.size, lane) == 64 ? load_le32(chunk.input + (LANE(mu.offset, lane) + 4 * i)) : 0;
        *scratch_word(chunk, ROW_MU + i) = word.all;
    }
}

STAGE(mldsa_message) {
    if (chunk.variant >= CLHSM_MU_IS_GIVEN) {
        copy_mu(chunk);
    } else {
        hash_mu(chunk);
    }
    *scratch_word(chunk, ROW_ATTEMPTS) = (Word)(0u);
    *scratch_word(chunk, ROW_VERDICT) = (Word)(CLHSM_VERDICT_PENDING);
    chunk_finish(chunk);
}

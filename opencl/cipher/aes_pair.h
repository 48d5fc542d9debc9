// AES on two blocks at once, under a packet's expanded key: eight planes for each round, alike for both blocks.
#ifndef CLHSM_CIPHER_AES_PAIR_H
#define CLHSM_CIPHER_AES_PAIR_H

#include "base/packets.h"
#include "cipher/aes_round.h"

typedef struct {
    Block first, second;
} BlockPair;

INLINE Planes planes_of_blocks(Block first, Block second) {
    Planes r;
    EACH(k, 4) {
        r.plane[k] = swap_bytes(first.word[k]);
        r.plane[k + 4] = swap_bytes(second.word[k]);
    }
    return planes_transpose(r);
}

INLINE BlockPair blocks_of_planes(Planes a) {
    a = planes_transpose(a);
    BlockPair r;
    EACH(k, 4) {
        r.first.word[k] = swap_bytes(a.plane[k]);
        r.second.word[k] = swap_bytes(a.plane[k + 4]);
    }
    return r;
}

INLINE Planes aes_add_round_key(const Packets *p, Planes state, uint round_number) {
    EACH(part, 2) {
        const Block key = packets_key(p, 2 * round_number + part);
        EACH(k, 4) state.plane[4 * part + k] ^= key.word[k];
    }
    return state;
}

// The variant is the number of rounds.
SHARED BlockPair aes_encrypt_pair(const Packets *p, Block first, Block second) {
    Planes state = aes_add_round_key(p, planes_of_blocks(first, second), 0);
    ROLLED for (uint round_number = 1; round_number <= p->variant; round_number++) state =
        aes_add_round_key(p, aes_round(state, round_number < p->variant), round_number);
    return blocks_of_planes(state);
}

// The IV's last word is zero, and a packet has too few blocks to carry out of it.
INLINE Block counter_block(Block iv, Word counter) {
    iv.word[3] = swap_bytes(counter);
    return iv;
}

#endif

// SNOW 5G, the generator of 256-NEA4 and 256-NIA4. Constant time. A block is eight 16-bit cells.
#ifndef CLHSM_CIPHER_SNOW5G_H
#define CLHSM_CIPHER_SNOW5G_H

#include "cipher/aes_pair.h"

typedef struct {
    Block a_low, a_high, b_low, b_high;
    Block r1, r2, r3;
} Snow5g;

#define CELL_TOPS 0x80008000u

INLINE Block cells_sum(Block a, Block b) {
    EACH(k, 4)
        a.word[k] = ((a.word[k] & ~CELL_TOPS) + (b.word[k] & ~CELL_TOPS)) ^ ((a.word[k] ^ b.word[k]) & CELL_TOPS);
    return a;
}

// Each cell times x, modulo x^16 plus the polynomial.
INLINE Word cells_doubled(Word a, uint polynomial) {
    return (a & ~CELL_TOPS) << 1 ^ ((a & CELL_TOPS) >> 15) * polynomial;
}

// Sigma: the bytes as a square, transposed.
INLINE Block snow5g_sigma(Block a) {
    EACH(level, 2) {
        const uint lower_bits = level == 0 ? 0x00ff00ffu : 0x0000ffffu;
        EACH(k, 4)
            if (!(k >> level & 1)) {
                const Word moved = (a.word[k] >> (8 << level) ^ a.word[k | 1 << level]) & lower_bits;
                a.word[k | 1 << level] ^= moved;
                a.word[k] ^= moved << (8 << level);
            }
    }
    return a;
}

SHARED Block snow5g_block(Snow5g *g) {
    const Block z = block_add(cells_sum(g->b_high, g->r1), g->r2);
    const BlockPair rounds = blocks_of_planes(aes_round(planes_of_blocks(g->r1, g->r2), true));
    g->r1 = snow5g_sigma(cells_sum(block_add(g->a_high, g->r3), g->r2));
    g->r2 = rounds.first;
    g->r3 = rounds.second;

    Block a;
    Block b;
    EACH(k, 4) {
        const Word seven_on = (k == 0 ? g->a_low.word[3] : g->a_high.word[(k - 1) & 3]) >> 16 | g->a_high.word[k] << 16;
        a.word[k] = cells_doubled(g->a_low.word[k], 0x4a6d) ^ seven_on ^ g->b_low.word[k];
        b.word[k] = cells_doubled(g->b_low.word[k], 0xcc87) ^ g->b_high.word[k] ^ g->a_low.word[k];
    }
    g->a_low = g->a_high;
    g->b_low = g->b_high;
    g->a_high = a;
    g->b_high = b;
    return z;
}

INLINE void snow5g_start(Snow5g *g, const Packets *p) {
    const Block zero = {{0u, 0u, 0u, 0u}};
    g->a_low = p->iv;
    g->a_high = packets_key(p, 0);
    g->b_high = packets_key(p, 1);
    g->b_low = g->r1 = g->r2 = g->r3 = zero;
    ROLLED for (uint step = 0; step < 16; step++) {
        const Block z = snow5g_block(g);
        g->a_high = block_add(g->a_high, z);
        if (step >= 14) g->r1 = block_add(g->r1, packets_key(p, step - 14));
    }
}

#endif

// Keccak-f[1600], and the SHA-3 sponge on rows of a tile (FIPS 202). Constant time.
#ifndef CLHSM_HASH_KECCAK_H
#define CLHSM_HASH_KECCAK_H

#include "lattice/tile.h"

// Rates in words, and the byte that ends each kind of input.
enum { SHAKE128_RATE = 42, SHAKE256_RATE = 34, SHA3_256_RATE = 34, SHA3_512_RATE = 18 };
#define SHAKE_END 0x1fu
#define SHA3_END 0x06u

typedef struct {
    Long at[25]; // x + 5y
} Keccak;

TABLE uint KECCAK_OFFSETS[25] = {0,  1,  62, 28, 27, 36, 44, 6,  55, 20, 3,  10, 43,
                                 25, 39, 41, 45, 15, 21, 8,  18, 2,  61, 56, 14};
TABLE ulong KECCAK_CONSTANTS[24] = {0x0000000000000001, 0x0000000000008082, 0x800000000000808a, 0x8000000080008000,
                                    0x000000000000808b, 0x0000000080000001, 0x8000000080008081, 0x8000000000008009,
                                    0x000000000000008a, 0x0000000000000088, 0x0000000080008009, 0x000000008000000a,
                                    0x000000008000808b, 0x800000000000008b, 0x8000000000008089, 0x8000000000008003,
                                    0x8000000000008002, 0x8000000000000080, 0x000000000000800a, 0x800000008000000a,
                                    0x8000000080008081, 0x8000000000008080, 0x0000000080000001, 0x8000000080008008};

INLINE Long rotate_long(Long a, uint bits) { return a << (ulong)bits | a >> (ulong)((64u - bits) % 64u); }

INLINE void keccak_permute(Keccak *state) {
    Keccak a = *state;
    LOOP(round_number, 24) {
        Long parity[5];
        Long effect[5];
        EACH(x, 5) parity[x] = a.at[x] ^ a.at[x + 5] ^ a.at[x + 10] ^ a.at[x + 15] ^ a.at[x + 20];
        EACH(x, 5) effect[x] = parity[(x + 4) % 5] ^ rotate_long(parity[(x + 1) % 5], 1);
        Keccak next;
        EACH(y, 5) {
            Long moved[5];
            EACH(x, 5) {
                const int from = (x + 3 * y) % 5 + 5 * x;
                moved[x] = rotate_long(a.at[from] ^ effect[from % 5], KECCAK_OFFSETS[from]);
            }
            EACH(x, 5) next.at[x + 5 * y] = moved[x] ^ (~moved[(x + 1) % 5] & moved[(x + 2) % 5]);
        }
        next.at[0] ^= KECCAK_CONSTANTS[round_number];
        a = next;
    }
    *state = a;
}

INLINE void keccak_add(Keccak *state, int index, Word word) {
    state->at[index / 2] ^= zero_extend(word) << (ulong)(32 * (index % 2));
}

INLINE Word keccak_word(const Keccak *state, int index) {
    return low_word(state->at[index / 2] >> (ulong)(32 * (index % 2)));
}

// The input is `size` rows, at least one, and then `last`: up to two more bytes, and the byte that ends it. The output
// may overlap it.
SHARED void sponge(Rows output, uint wanted, Rows input, uint size, Word last, uint rate) {
    Keccak state;
    EACH(i, 25) state.at[i] = (Long)(0ul);
    uint taken = 0;
    ROLLED for (uint given = 0; given < wanted;) {
        if (taken + rate <= size) {
            EACH(i, SHAKE128_RATE)
                if ((uint)i < rate) keccak_add(&state, i, ROW(input, taken + i));
        } else if (taken <= size) {
            // Every load is made, so that none waits for another.
            EACH(i, SHAKE128_RATE) {
                const uint at = taken + i;
                const Word word = ROW(input, at < size ? at : 0) & (at < size ? ~0u : 0u);
                keccak_add(&state, i,
                           (word | (last & (at == size ? ~0u : 0u))) ^ ((uint)i + 1 == rate ? 1u << 31 : 0u));
            }
        }
        keccak_permute(&state);
        taken += rate;
        if (taken <= size) continue;
        const uint now = wanted - given < rate ? wanted - given : rate;
        EACH(i, SHAKE128_RATE / 2) {
            if (2u * i < now)
                EACH(half_index, 2) ROW(output, given + 2 * i + half_index) = keccak_word(&state, 2 * i + half_index);
        }
        given += now;
    }
}

// `wanted` is even, here and above.
INLINE void shake256(Rows output, uint wanted, Rows input, uint size) {
    sponge(output, wanted, input, size, (Word)(SHAKE_END), SHAKE256_RATE);
}

#endif

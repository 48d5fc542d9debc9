// SIMON 64/128 (Beaulieu and others, 2013) on 32 blocks at once, with its round keys made on the way. Rotations cost
// nothing on planes. Constant time. In memory a block is y and then x, each little-endian.
#ifndef CLHSM_CIPHER_SIMON_H
#define CLHSM_CIPHER_SIMON_H

#include "base/packets.h"
#include "cipher/planes.h"

// The sequence z_3 from its lowest bit, and its first forty bits in reverse.
#define SIMON_Z 0x3c2ce51207a635dbul
#define SIMON_Z_REVERSED 0xdbac65e048ul

// A packet's workers take its 16-byte pieces in turn, so that together they read memory in runs.
#define EACH_SIMON_PART(start) \
    ROLLED for (Word start = 16u * p->place; any_below(start, p->size.all); start += CLHSM_SIMON_PART * p->sharers)

INLINE Word simon_piece(const Packets *p, Word start, uint piece) { return start + 16 * piece * p->sharers; }

INLINE void simon_round(Word *target, const Word *source, Word key) {
    EACH(b, 32)
        target[b] ^= (source[(b - 1) & 31] & source[(b - 8) & 31]) ^ source[(b - 2) & 31] ^ plane_of_bit(key, b);
}

// Drops the oldest of four round keys, and adds the next. The schedule runs backwards with two taps exchanged.
INLINE Block simon_next_keys(Block keys, uint step, bool is_backwards) {
    const Word far = is_backwards ? keys.word[1] : keys.word[3];
    const Word near = is_backwards ? keys.word[3] : keys.word[1];
    const Word mixed = rotate_left(far, 29) ^ near;
    const uint added = 0xfffffffcu ^ (uint)((is_backwards ? SIMON_Z_REVERSED : SIMON_Z) >> step & 1);
    const Block r = {{keys.word[1], keys.word[2], keys.word[3], keys.word[0] ^ mixed ^ rotate_left(mixed, 31) ^ added}};
    return r;
}

// To decrypt, exchange x and y before and after, and give the last four round keys in reverse.
SHARED void simon_rounds(Word *x, Word *y, Block keys, bool is_backwards) {
    ROLLED for (uint step = 0; step < 44; step += 2) {
        simon_round(y, x, keys.word[0]);
        simon_round(x, y, keys.word[1]);
        keys = simon_next_keys(simon_next_keys(keys, step, is_backwards), step + 1, is_backwards);
    }
}

#endif

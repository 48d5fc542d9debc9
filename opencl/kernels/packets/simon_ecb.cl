// SIMON 64/128 on each block by itself, in either direction.
#include "cipher/simon.h"

INLINE Block simon_exchanged(Block a, bool is_wanted) {
    const Block exchanged = {{a.word[1], a.word[0], a.word[3], a.word[2]}};
    return is_wanted ? exchanged : a;
}

PACKET_KERNEL(simon_ecb) {
    const bool decrypts = p->variant == CLHSM_SIMON_DECRYPT;
    packets_copy_header(p);
    Block keys = packets_key(p, 0);
    if (decrypts) {
        ROLLED for (uint step = 0; step < 40; step++) keys = simon_next_keys(keys, step, false);
        const Block reversed = {{keys.word[3], keys.word[2], keys.word[1], keys.word[0]}};
        keys = reversed;
    }
    EACH_SIMON_PART(start) {
        Word x[32];
        Word y[32];
        EACH_IN_REGISTERS(piece, 16) {
            const Block blocks = simon_exchanged(packets_read(p, simon_piece(p, start, piece)), decrypts);
            EACH(k, 2) {
                y[2 * piece + k] = blocks.word[2 * k];
                x[2 * piece + k] = blocks.word[2 * k + 1];
            }
        }
        transpose_32(x);
        transpose_32(y);
        simon_rounds(x, y, keys, decrypts);
        transpose_32(x);
        transpose_32(y);
        EACH_IN_REGISTERS(piece, 16) {
            const Block blocks = {{y[2 * piece], x[2 * piece], y[2 * piece + 1], x[2 * piece + 1]}};
            packets_write(p, simon_piece(p, start, piece), simon_exchanged(blocks, decrypts), false);
        }
    }
}

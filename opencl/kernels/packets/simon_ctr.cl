// SIMON 64/128 in counter mode. The counter block is the first half of 128-NEA2's, and counts up as a big-endian
// number.
#include "cipher/simon.h"

PACKET_KERNEL(simon_ctr) {
    packets_copy_header(p);
    const Block keys = packets_key(p, 0);
    EACH_SIMON_PART(start) {
        Word x[32];
        Word y[32];
        EACH(k, 32) {
            x[k] = p->iv.word[1] | swap_bytes((simon_piece(p, start, k / 2) >> 3) + (uint)k % 2);
            y[k] = plane_of_bit(p->iv.word[0], k);
        }
        transpose_32(x);
        simon_rounds(x, y, keys, false);
        transpose_32(x);
        transpose_32(y);
        EACH_IN_REGISTERS(piece, 16) {
            const Block stream = {{y[2 * piece], x[2 * piece], y[2 * piece + 1], x[2 * piece + 1]}};
            packets_write(p, simon_piece(p, start, piece), stream, true);
        }
    }
}

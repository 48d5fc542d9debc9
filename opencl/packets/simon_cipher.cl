// SIMON 64/128 in ECB and counter mode. A block is y and then x, each little-endian. The counter block is the first
// half of 128-NEA2's, and counts up as a big-endian number.
#include "cipher/simon.h"

PACKET_KERNEL(simon_cipher) {
    const bool counts = p->variant == CLHSM_SIMON_CTR;
    const bool decrypts = p->variant == CLHSM_SIMON_DECRYPT;
    packets_copy_header(p);
    Block keys = packets_key(p, 0);
    if (decrypts) {
        ROLLED for (uint step = 0; step < 40; step++) keys = simon_next_keys(keys, step, false);
        const Block reversed = {{keys.word[3], keys.word[2], keys.word[1], keys.word[0]}};
        keys = reversed;
    }
    // A packet's workers take its 16-byte pieces in turn, so that together they read memory in runs.
    const uint stride = 16 * p->sharers;
    ROLLED for (Word start = 16u * p->place; any_below(start, p->size.all); start += CLHSM_SIMON_PART * p->sharers) {
        Word x[32];
        Word y[32];
        if (counts) {
            EACH(k, 32) {
                x[k] = p->iv.word[1] | swap_bytes(((start + k / 2 * stride) >> 3) + (uint)k % 2);
                y[k] = plane_of_bit(p->iv.word[0], k);
            }
        } else {
            EACH_IN_REGISTERS(piece, 16) {
                const Block blocks = packets_read(p, start + piece * stride);
                EACH(k, 2) {
                    x[2 * piece + k] = decrypts ? blocks.word[2 * k] : blocks.word[2 * k + 1];
                    y[2 * piece + k] = decrypts ? blocks.word[2 * k + 1] : blocks.word[2 * k];
                }
            }
            transpose_32(y);
        }
        transpose_32(x);
        simon_rounds(x, y, keys, decrypts);
        transpose_32(x);
        transpose_32(y);
        EACH_IN_REGISTERS(piece, 16) {
            Block blocks;
            EACH(k, 2) {
                blocks.word[2 * k] = decrypts ? x[2 * piece + k] : y[2 * piece + k];
                blocks.word[2 * k + 1] = decrypts ? y[2 * piece + k] : x[2 * piece + k];
            }
            packets_write(p, start + piece * stride, blocks, counts);
        }
    }
}

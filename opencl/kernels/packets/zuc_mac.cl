// 128-NIA3 (TS 35.221 section 4).
#include "cipher/zuc.h"

// For each bit of the message that is set, the 32 bits of keystream that start there.
INLINE Word eia3_windows(Word message, Word z, Word next_z) {
    Word sum = plane_of_bit(message, 31) & z;
    EACH(k, 31) sum ^= plane_of_bit(message, 30 - k) & (z << (k + 1) | next_z >> (31 - k));
    return sum;
}

PACKET_KERNEL(zuc_mac) {
    Zuc generator;
    zuc_start(&generator, p, false);
    const Word last_word = ((p->bits.all + 31u) >> 5) + 1u;
    Block message = {{0u, 0u, 0u, 0u}};
    Word sum = 0u;
    Word z = zuc_clock(&generator, 0);
    ROLLED for (uint index = 0; any_below((Word)(index), last_word); index++) {
        const Block rest = {{message.word[1], message.word[2], message.word[3], 0u}};
        message = index % 4 == 0 ? block_swapped(packets_read(p, (Word)(4 * index))) : rest;
        // The window at LENGTH counts as if the message went on with a one.
        const Word marker =
            (Word)(0x80000000u) >> (p->bits.all & 31u) & where_below(p->bits.all >> 5 ^ index, (Word)(1u));
        const Word next_z = zuc_clock(&generator, 0);
        sum ^= eia3_windows(message.word[0] | marker, z, next_z) ^
               (next_z & where_below(last_word ^ (index + 1), (Word)(1u)));
        z = next_z;
    }
    const Block tag = {{swap_bytes(sum), 0u, 0u, 0u}};
    packets_write_tag(p, tag);
}

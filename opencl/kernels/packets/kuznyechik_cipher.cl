// Kuznyechik in counter mode, with 128-NEA2's counter block.
#include "cipher/kuznyechik.h"

PACKET_KERNEL(kuznyechik_cipher) {
    packets_copy_header(p);
    EACH_PART(position, CLHSM_KUZNYECHIK_PART) {
        Block counter = p->iv;
        counter.word[3] = swap_bytes(position >> 4);
        Kuznyechik state;
        EACH_IN_REGISTERS(k, 16) state.a[k] = kuznyechik_spread(&counter, k);
        // The 32 blocks differ in their last five bits.
        EACH(b, 5) state.a[0].plane[b] = (Word)(~(0xffffffffu / ((1u << (1 << b)) + 1u)));
        ROLLED for (uint round_number = 0; round_number < 9; round_number++)
            kuznyechik_round(&state, packets_key(p, round_number));

        Word words[4][32];
        EACH_IN_REGISTERS(k, 4) {
            EACH(b, 32) words[k][b] = state.a[15 - 4 * k - b / 8].plane[b % 8];
            transpose_32(words[k]);
        }
        const Block last_key = packets_key(p, 9);
        ROLLED for (int block = 0; block < 32; block++) {
            Block stream;
            EACH(k, 4) {
                stream.word[k] = words[k][KUZNYECHIK_AT(block)] ^ last_key.word[k];
                if (LANES == 1) {
                    EACH(next, 31) words[k][next] = words[k][next + 1];
                }
            }
            packets_write(p, position + 16u * block, stream, true);
        }
    }
}

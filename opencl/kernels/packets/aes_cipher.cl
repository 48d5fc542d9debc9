// 128-NEA2 (TS 33.401 annex B.1.3) and 256-NEA5.
#include "cipher/aes_pair.h"

PACKET_KERNEL(aes_cipher) {
    packets_copy_header(p);
    EACH_PART(position, CLHSM_AES_PART) {
        const BlockPair stream =
            aes_encrypt_pair(p, counter_block(p->iv, position >> 4), counter_block(p->iv, (position >> 4) + 1u));
        packets_write(p, position, stream.first, true);
        packets_write(p, position + 16u, stream.second, true);
    }
}

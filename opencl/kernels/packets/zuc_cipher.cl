// 128-NEA3 (TS 35.221 section 3) and 256-NEA6.
#include "cipher/zuc.h"

PACKET_KERNEL(zuc_cipher) {
    Zuc generator;
    zuc_start(&generator, p, p->variant == CLHSM_ZUC_256);
    packets_copy_header(p);
    EACH_PART(position, 16) packets_write(p, position, block_swapped(zuc_words(&generator)), true);
}

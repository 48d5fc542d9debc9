// 256-NIA6.
#include "cipher/zuc.h"
#include "hash/mac5g.h"

PACKET_KERNEL(zuc256_mac) {
    Zuc generator;
    zuc_start(&generator, p, true);
    const Block h = block_swapped(zuc_words(&generator));
    const Block q = block_swapped(zuc_words(&generator));
    mac5g(p, h, q, block_swapped(zuc_words(&generator)));
}

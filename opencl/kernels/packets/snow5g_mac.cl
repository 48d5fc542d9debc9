// 256-NIA4.
#include "cipher/snow5g.h"
#include "hash/mac5g.h"

PACKET_KERNEL(snow5g_mac) {
    Snow5g generator;
    snow5g_start(&generator, p);
    const Block h = snow5g_block(&generator);
    const Block q = snow5g_block(&generator);
    mac5g(p, h, q, snow5g_block(&generator));
}

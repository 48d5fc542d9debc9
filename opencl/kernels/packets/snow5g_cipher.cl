// 256-NEA4.
#include "cipher/snow5g.h"

PACKET_KERNEL(snow5g_cipher) {
    Snow5g generator;
    snow5g_start(&generator, p);
    packets_copy_header(p);
    EACH_PART(position, 16) packets_write(p, position, snow5g_block(&generator), true);
}

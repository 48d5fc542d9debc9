// 128-NEA1 (TS 35.215 section 3).
#include "cipher/snow3g.h"

PACKET_KERNEL(snow3g_cipher) {
    Snow3g generator;
    snow3g_start(&generator, p);
    packets_copy_header(p);
    EACH_PART(position, 16) packets_write(p, position, block_swapped(snow3g_words(&generator)), true);
}

// 128-NIA1 (TS 35.215 section 4).
#include "cipher/snow3g.h"
#include "hash/carryless.h"

// MUL64, modulo x^64 + x^4 + x^3 + x + 1.
INLINE Long uia2_product(Long a, Long b) {
    const Wide product = carryless_64(a, b);
    const Long high = product.high ^ product.high >> 60 ^ product.high >> 61 ^ product.high >> 63;
    return product.low ^ high ^ high << 1 ^ high << 3 ^ high << 4;
}

PACKET_KERNEL(snow3g_mac) {
    Snow3g generator;
    snow3g_start(&generator, p);
    const Block z = snow3g_words(&generator);
    Long sum = 0ul;
    ROLLED for (uint done = 0; any_below((Word)(done), p->bits.all); done += 128) {
        const Block message = block_swapped(packets_read(p, (Word)(done / 8)));
        EACH(k, 2) {
            const Long next = uia2_product(sum ^ long_of(message.word[2 * k], message.word[2 * k + 1]),
                                           long_of(z.word[0], z.word[1]));
            sum ^= (sum ^ next) & sign_extend(where_below((Word)(done + 64 * k), p->bits.all));
        }
    }
    sum = uia2_product(sum ^ zero_extend(p->bits.all), long_of(z.word[2], z.word[3]));
    const Block tag = {{swap_bytes(low_word(sum >> 32) ^ generator.spare), 0u, 0u, 0u}};
    packets_write_tag(p, tag);
}

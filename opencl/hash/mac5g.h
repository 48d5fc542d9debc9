// The MAC of 256-NIA4 to NIA6: POLYVAL (RFC 8452) under two keys, and a pad. Each packet has its own. Constant time.
#ifndef CLHSM_HASH_MAC5G_H
#define CLHSM_HASH_MAC5G_H

#include "base/packets.h"
#include "hash/carryless.h"

// a * b / x^128, modulo x^128 + x^127 + x^126 + x^121 + 1.
SHARED Block polyval_dot(Block a, Block b) {
    const Long a_low = long_of(a.word[1], a.word[0]);
    const Long a_high = long_of(a.word[3], a.word[2]);
    const Long b_low = long_of(b.word[1], b.word[0]);
    const Long b_high = long_of(b.word[3], b.word[2]);
    const Wide low = carryless_64(a_low, b_low);
    const Wide high = carryless_64(a_high, b_high);
    const Wide middle = carryless_64(a_low ^ a_high, b_low ^ b_high);
    Long limb[4] = {low.low, low.high ^ middle.low ^ low.low ^ high.low, high.low ^ middle.high ^ low.high ^ high.high,
                    high.high};
    // Adding limb k times the modulus clears that limb.
    EACH(k, 2) {
        limb[k + 1] ^= limb[k] << 63 ^ limb[k] << 62 ^ limb[k] << 57;
        limb[k + 2] ^= limb[k] ^ limb[k] >> 1 ^ limb[k] >> 2 ^ limb[k] >> 7;
    }
    const Block r = {{low_word(limb[2]), low_word(limb[2] >> 32), low_word(limb[3]), low_word(limb[3] >> 32)}};
    return r;
}

// The message is the additional data of an AEAD that has no ciphertext.
INLINE void mac5g(const Packets *p, Block h, Block q, Block pad) {
    Block sum = {{0u, 0u, 0u, 0u}};
    ROLLED for (uint position = 0; any_below((Word)(8 * position), p->bits.all); position += 16) {
        const Block next = polyval_dot(block_add(sum, packets_read(p, (Word)(position))), h);
        sum = block_where(where_below((Word)(8 * position), p->bits.all), next, sum);
    }
    sum.word[2] ^= p->bits.all;
    packets_write_tag(p, block_add(polyval_dot(sum, q), pad));
}

#endif

// Kuznyechik's ten round keys (RFC 7801 section 4.4), from a key that is given as the input. The host runs this once
// for each key, so that the cipher is written once.
#include "cipher/kuznyechik.h"

#define HOST_ONLY 1

// One of the 32 blocks.
INLINE Block kuznyechik_block(const Kuznyechik *state, uint index) {
    Block r = {{0u, 0u, 0u, 0u}};
    EACH_IN_REGISTERS(k, 16) {
        EACH(b, 8) r.word[k >> 2] |= (state->a[15 - k].plane[b] >> index & 1u) << (8 * (k & 3) + b);
    }
    return r;
}

PACKET_KERNEL(kuznyechik_keys) {
    const Block zero = {{0u, 0u, 0u, 0u}};
    // Block i is C_(i + 1), which is L of that number.
    Kuznyechik constants;
    EACH_IN_REGISTERS(k, 16) constants.a[k] = kuznyechik_spread(&zero, k);
    EACH(b, 6)
        EACH(index, 32) constants.a[0].plane[b] |= (uint)((index + 1) >> b & 1) << index;
    kuznyechik_mix(&constants);

    Block left = packets_read(p, (Word)(0u));
    Block right = packets_read(p, (Word)(16u));
    ROLLED for (uint step = 0;; step++) {
        if (step % 8 == 0) {
            packets_write(p, (Word)(4 * step), left, false);
            packets_write(p, (Word)(4 * step + 16), right, false);
        }
        if (step == 32) return;
        Kuznyechik state;
        EACH_IN_REGISTERS(k, 16) state.a[k] = kuznyechik_spread(&left, k);
        kuznyechik_round(&state, kuznyechik_block(&constants, step));
        const Block next = block_add(kuznyechik_block(&state, 0), right);
        right = left;
        left = next;
    }
}

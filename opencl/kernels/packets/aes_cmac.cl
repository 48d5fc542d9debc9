// 128-NIA2 (TS 33.401 annex B.2.3): CMAC (SP 800-38B) of the IV's first eight bytes and the message.
#include "cipher/aes_pair.h"

INLINE Block cmac_doubled(Block a) {
    const Block number = block_swapped(a);
    EACH(k, 4)
        a.word[k] =
            number.word[k] << 1 ^ (k < 3 ? number.word[(k + 1) & 3] >> 31 : plane_of_bit(number.word[0], 31) & 0x87u);
    return block_swapped(a);
}

// Pads the last block if it has fewer bits than 128, and adds its subkey.
INLINE Block cmac_ending(Block block, Word bits, Block encrypted_zero) {
    const Block whole_key = cmac_doubled(encrypted_zero);
    const Word marker = (Word)(1u) << ((bits & 31u) ^ 7u);
    EACH(k, 4) block.word[k] |= marker & where_below(bits >> 5 ^ (uint)k, (Word)(1u));
    return block_add(block, block_where(where_below(bits, (Word)(128u)), cmac_doubled(whole_key), whole_key));
}

PACKET_KERNEL(aes_cmac) {
    const Block zero = {{0u, 0u, 0u, 0u}};
    const Word total = p->bits.all + 64u;
    const Block encrypted_zero = aes_encrypt_pair(p, zero, zero).first;
    Block chain = zero;
    Block before = {{0u, 0u, p->iv.word[0], p->iv.word[1]}};
    ROLLED for (uint done = 0; any_below((Word)(done), total); done += 128) {
        const Block read = packets_read(p, (Word)(done / 8));
        const Block shifted = {{before.word[2], before.word[3], read.word[0], read.word[1]}};
        const Block block = block_where(where_below((Word)(done + 128), total), shifted,
                                        cmac_ending(shifted, (total - done) & 0xffu, encrypted_zero));
        chain = block_where(where_below((Word)(done), total), aes_encrypt_pair(p, block_add(chain, block), zero).first,
                            chain);
        before = read;
    }
    packets_write_tag(p, chain);
}

// 256-NIA5.
#include "cipher/aes_pair.h"
#include "hash/mac5g.h"

PACKET_KERNEL(aes256_mac) {
    Block iv = p->iv;
    iv.word[0] |= 1u; // AI, which keeps these blocks apart from any keystream
    const BlockPair keys = aes_encrypt_pair(p, iv, counter_block(iv, (Word)(1u)));
    mac5g(p, keys.first, keys.second, aes_encrypt_pair(p, counter_block(iv, (Word)(2u)), iv).first);
}

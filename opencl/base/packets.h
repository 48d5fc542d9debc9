// The one signature that every packet kernel has, and its view of the packets.
//
// Each packet has `sharers` workers. A lane is one worker, so lanes can differ in packet, key and length. Those are
// public, and nothing else here decides a branch or an address.
#ifndef CLHSM_BASE_PACKETS_H
#define CLHSM_BASE_PACKETS_H

#include "base/packet_contract.h"
#include "base/platform.h"

// Sixteen bytes, as little-endian words.
typedef struct {
    Word word[4];
} Block;

typedef struct {
    global uchar *memory;
    global const uint *keys;
    WordLanes from, bits, to, size, header, key;
    Block iv;
    Word place; // among the packet's workers
    uint sharers;
    uint variant;
    uint no_padding;
} Packets;

// Lanes past the end get the last packet's key, and nothing to read or write.
INLINE Packets packets_for(global uchar *memory, global const uint *keys, global const PacketOrder *orders, uint count,
                           uint sharers, uint variant, uint group) {
    Packets p;
    WordLanes iv[4];
    WordLanes place;
    EACH(lane, LANES) {
        const uint worker = group * LANES + lane;
        const uint index = worker / sharers;
        global const PacketOrder *order = orders + (index < count ? index : count - 1);
        LANE(place, lane) = worker - index * sharers;
        LANE(p.from, lane) = order->from;
        LANE(p.bits, lane) = index < count ? order->bits : 0;
        LANE(p.to, lane) = order->to;
        LANE(p.size, lane) = index < count ? order->size : 0;
        LANE(p.header, lane) = index < count && LANE(place, lane) == 0 ? order->header : 0;
        LANE(p.key, lane) = order->key;
        EACH(k, 4) LANE(iv[k], lane) = order->iv[k];
    }
    EACH(k, 4) p.iv.word[k] = iv[k].all;
    p.memory = memory;
    p.keys = keys;
    p.place = place.all;
    p.sharers = sharers;
    p.variant = variant;
    p.no_padding = 0;
    return p;
}

#ifdef NATIVE
typedef uint uint4 __attribute__((ext_vector_type(4)));
#define PACKET_ENTRY(name) \
    void PASTE(NATIVE, name)(global uchar * memory, global const uint *keys, global const PacketOrder *orders, \
                             uint count, uint sharers, uint variant) { \
        for (uint group = 0; group * LANES < count * sharers; group++) { \
            const Packets packets = packets_for(memory, keys, orders, count, sharers, variant, group); \
            packet_body(&packets); \
        } \
    }
#else
#define PACKET_ENTRY(name) \
    KERNEL void name(global uchar *memory, global const uint *keys, global const PacketOrder *orders, uint first, \
                     uint count, uint sharers, uint variant) { \
        const uint group = (uint)get_global_id(0); \
        if (group * LANES >= count * sharers) return; \
        const Packets packets = packets_for(memory, keys, orders + first, count, sharers, variant, group); \
        packet_body(&packets); \
    }
#endif

// Opens the definition of a file's kernel, whose name is the file's. The body sees a pointer `p`.
#define PACKET_KERNEL(name) \
    INLINE void packet_body(const Packets *p); \
    PACKET_ENTRY(name) \
    INLINE void packet_body(const Packets *p)

INLINE Word swap_bytes(Word a) { return (rotate_left(a, 8) & 0x00ff00ffu) | (rotate_left(a, 24) & 0xff00ff00u); }

INLINE Block block_swapped(Block a) {
    EACH(k, 4) a.word[k] = swap_bytes(a.word[k]);
    return a;
}

INLINE Block block_add(Block a, Block b) {
    EACH(k, 4) a.word[k] ^= b.word[k];
    return a;
}

// All ones where a is below b. Both must be below 2^31.
INLINE Word where_below(Word a, Word b) { return (Word)(0u) - ((a - b) >> 31); }

INLINE bool any_below(Word a, Word b) { return any_lane(where_below(a, b)); }

INLINE Word word_where(Word mask, Word if_set, Word if_clear) { return (mask & if_set) | (~mask & if_clear); }

INLINE Block block_where(Word mask, Block if_set, Block if_clear) {
    EACH(k, 4) if_set.word[k] = word_where(mask, if_set.word[k], if_clear.word[k]);
    return if_set;
}

// A key's size is a multiple of sixteen bytes.
INLINE Block packets_key(const Packets *p, uint index) {
    WordLanes words[4];
    EACH(lane, LANES) {
        const uint4 four = *(global const uint4 *)(p->keys + LANE(p->key, lane) + 4 * index);
        LANE(words[0], lane) = four.x;
        LANE(words[1], lane) = four.y;
        LANE(words[2], lane) = four.z;
        LANE(words[3], lane) = four.w;
    }
    const Block r = {{words[0].all, words[1].all, words[2].all, words[3].all}};
    return r;
}

// The bits of a little-endian word that are among its first `bits`, where each byte starts at its top.
INLINE uint leading_bits(int bits) {
    const uint whole = bits >= 32 ? 0xffffffffu : (1u << (bits & 24)) - 1u;
    return bits <= 0 ? 0 : whole | (0xff00u >> (bits & 7) & 0xffu) << (bits & 24);
}

INLINE uint4 lane_read(const Packets *p, int lane, uint position) {
    uint4 four = 0u;
    const int left = (int)(LANE(p->bits, lane) - 8 * position);
    if (left <= 0) return four;
    const uint start = LANE(p->from, lane) + position;
    global const uint *words = (global const uint *)(p->memory + (start & ~3u));
    four = (uint4)(words[0], words[1], words[2], words[3]);
    if (start & 3) four = four >> 8 * (start & 3) | (uint4)(four.y, four.z, four.w, words[4]) << (32 - 8 * (start & 3));
    if (left < 128)
        four &= (uint4)(leading_bits(left), leading_bits(left - 32), leading_bits(left - 64), leading_bits(left - 96));
    return four;
}

// The input's block at a multiple of sixteen bytes.
SHARED Block packets_read(const Packets *p, Word position) {
    const WordLanes at = {position};
    WordLanes words[4];
    ROLLED for (int lane = 0; lane < LANES; lane++) {
        const uint4 four = lane_read(p, lane, LANE(at, lane));
        LANE(words[0], lane) = four.x;
        LANE(words[1], lane) = four.y;
        LANE(words[2], lane) = four.z;
        LANE(words[3], lane) = four.w;
    }
    const Block r = {{words[0].all, words[1].all, words[2].all, words[3].all}};
    return r;
}

// Writes a block, plus the input's if it is a keystream, unless it lies past the output's end.
SHARED void packets_write(const Packets *p, Word position, Block block, bool is_keystream) {
    const WordLanes at = {position};
    const WordLanes words[4] = {{block.word[0]}, {block.word[1]}, {block.word[2]}, {block.word[3]}};
    ROLLED for (int lane = 0; lane < LANES; lane++) {
        if (LANE(at, lane) >= LANE(p->size, lane)) continue;
        uint4 four = (uint4)(LANE(words[0], lane), LANE(words[1], lane), LANE(words[2], lane), LANE(words[3], lane));
        if (is_keystream) four ^= lane_read(p, lane, LANE(at, lane));
        *(global uint4 *)(p->memory + LANE(p->to, lane) + LANE(at, lane)) = four;
    }
}

INLINE void packets_write_tag(const Packets *p, Block tag) { packets_write(p, (Word)(0u), tag, false); }

// So that the MAC of a deciphered packet can be taken where it lies.
INLINE void packets_copy_header(const Packets *p) {
    ROLLED for (int lane = 0; lane < LANES; lane++) {
        ROLLED for (uint back = LANE(p->header, lane); back > 0; back--) p->memory[LANE(p->to, lane) - back] =
            p->memory[LANE(p->from, lane) - back];
    }
}

// Loops over the parts of `size` bytes that are this worker's.
#define EACH_PART(position, part_size) \
    ROLLED for (Word position = p->place * (uint)(part_size); any_below(position, p->size.all); \
                position += p->sharers * (part_size))

#endif

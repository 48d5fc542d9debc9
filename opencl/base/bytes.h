// Reading byte strings whose place and length differ from lane to lane. Places and lengths are public.
// Everything is read a byte at a time, so neither alignment nor the device's byte order matters.
#ifndef CLHSM_BASE_BYTES_H
#define CLHSM_BASE_BYTES_H

#include "base/number.h"

typedef struct {
    global const uchar *base;
    WordLanes offset;
    WordLanes size;
} Bytes;

INLINE uint load_be32(global const uchar *p) {
    return (uint)p[0] << 24 | (uint)p[1] << 16 | (uint)p[2] << 8 | (uint)p[3];
}

INLINE Bytes bytes_slice(Bytes bytes, Word skip, Word size) {
    bytes.offset.all += skip;
    bytes.size.all = size;
    return bytes;
}

INLINE uint greatest_lane(Word a) {
    const WordLanes lanes = {a};
    uint greatest = 0;
    EACH(lane, LANES) greatest = LANE(lanes, lane) > greatest ? LANE(lanes, lane) : greatest;
    return greatest;
}

INLINE uint bytes_longest(Bytes bytes) { return greatest_lane(bytes.size.all); }

// The big-endian word at a position that the string is known to reach past.
INLINE Word bytes_word(Bytes bytes, uint position) {
    WordLanes r;
    EACH(lane, LANES) LANE(r, lane) = load_be32(bytes.base + LANE(bytes.offset, lane) + position);
    return r.all;
}

// The big-endian word at any position in the string followed by one `marker` byte and then zeros.
INLINE uint lane_padded_word(Bytes bytes, uint lane, uint position, uint marker) {
    global const uchar *string = bytes.base + LANE(bytes.offset, lane);
    const uint size = LANE(bytes.size, lane);
    if (position + 4 <= size) return load_be32(string + position);
    if (position > size) return 0;
    uint word = marker << 8 * (position + 3 - size);
    EACH(k, 3)
        if (position + k < size) word |= (uint)string[position + k] << (24 - 8 * k);
    return word;
}

INLINE Word bytes_padded_word(Bytes bytes, uint position, uint marker) {
    WordLanes r;
    ROLLED for (uint lane = 0; lane < LANES; lane++) LANE(r, lane) = lane_padded_word(bytes, lane, position, marker);
    return r.all;
}

// The 32 bytes at a position, as a big-endian number.
INLINE Number bytes_number(Bytes bytes, uint position) {
    Number r;
    EACH(k, 8) r.word[7 - k] = bytes_word(bytes, position + 4 * k);
    return r;
}

#endif

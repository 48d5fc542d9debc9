// A message in two parts, read as one. Its lengths are public.
#ifndef CLHSM_HASH_JOINED_H
#define CLHSM_HASH_JOINED_H

#include "lattice/tile.h"

typedef struct {
    global const uchar *first;
    global const uchar *second;
    uint first_size;
    uint size; // of both
} Joined;

INLINE Joined joined_in_lane(Bytes first, Bytes second, uint lane) {
    const Joined joined = {first.base + LANE(first.offset, lane), second.base + LANE(second.offset, lane),
                           LANE(first.size, lane), LANE(first.size, lane) + LANE(second.size, lane)};
    return joined;
}

// The little-endian word at any position in the message followed by one `marker` byte and then zeros.
INLINE uint joined_word(Joined joined, uint position, uint marker) {
    if (position > joined.size) return 0;
    if (position >= joined.first_size && position + 4 <= joined.size)
        return load_le32(joined.second + (position - joined.first_size));
    uint word = 0;
    ROLLED for (uint at = position; at < position + 4 && at <= joined.size; at++) {
        const uint byte = at == joined.size        ? marker
                          : at < joined.first_size ? joined.first[at]
                                                   : joined.second[at - joined.first_size];
        word |= byte << 8 * (at - position);
    }
    return word;
}

#endif

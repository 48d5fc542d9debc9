// A work-item's own scratch, for what is too large for registers: rows of one Word each. Byte strings lie in it as
// little-endian words.
#ifndef CLHSM_PQ_TILE_H
#define CLHSM_PQ_TILE_H

#include "base/stage.h"
#include "lattice/contract.h"

// A GPU wants neighbouring work-items at neighbouring addresses, and a CPU wants each one's rows together.
#if LANES == 1 && !defined(NATIVE)
#define ROW_STEP ((uint)CLHSM_TILE_ITEMS)
#else
#define ROW_STEP 1u
#endif

typedef global Word *Rows;

#define ROW(rows, index) ((rows)[(ulong)(index)*ROW_STEP])
#define LANE_OF(rows, index, lane) (((global uint *)&ROW(rows, index))[lane])
#define LOOP(index, limit) ROLLED for (uint index = 0; index < (limit); index++)

#define ASSERT_FITS(end, rows) typedef char PASTE(fits_in_, rows)[(int)(end) <= (int)(rows) ? 1 : -1]

typedef struct LatticeSet Set;
TABLE Set LATTICE_SETS[6] = CLHSM_LATTICE_SETS;

INLINE Set chunk_set(Chunk chunk) { return LATTICE_SETS[chunk.variant % CLHSM_FOR_SUCI]; }

// The tiles follow the rows that all stages have.
INLINE Rows chunk_tile(Chunk chunk, uint rows) {
    const uint group = chunk.group;
    chunk.group = group / ROW_STEP * ROW_STEP * rows + group % ROW_STEP;
    return scratch_word(chunk, CLHSM_SCRATCH_ROWS);
}

// A GPU waits hundreds of cycles for a load, so all of these take four rows at a time. `count` is a multiple of that.

INLINE void rows_copy(Rows to, Rows from, uint count) {
    ROLLED for (uint at = 0; at < count; at += 4) {
        Word words[4];
        EACH(k, 4) words[k] = ROW(from, at + k);
        EACH(k, 4) ROW(to, at + k) = words[k];
    }
}

INLINE void rows_from_key(Rows to, global const uint *key, uint count) {
    ROLLED for (uint at = 0; at < count; at += 4) {
        uint words[4];
        EACH(k, 4) words[k] = key[at + k];
        EACH(k, 4) ROW(to, at + k) = (Word)(words[k]);
    }
}

// Zero if they are the same.
INLINE Word rows_difference(Rows a, Rows b, uint count) {
    Word difference = (Word)(0u);
    ROLLED for (uint at = 0; at < count; at += 4) EACH(k, 4) difference |= ROW(a, at + k) ^ ROW(b, at + k);
    return difference;
}

INLINE uint load_le32(global const uchar *p) {
    return (uint)p[0] | (uint)p[1] << 8 | (uint)p[2] << 16 | (uint)p[3] << 24;
}

INLINE void lane_read(Rows to, uint lane, global const uchar *from, uint count) {
    ROLLED for (uint at = 0; at < count; at += 4) {
        uint words[4];
        EACH(k, 4) words[k] = load_le32(from + 4 * (ulong)at + 4 * k);
        EACH(k, 4) LANE_OF(to, at + k, lane) = words[k];
    }
}

INLINE void lane_write(global uchar *to, Rows from, uint lane, uint count) {
    ROLLED for (uint at = 0; at < count; at += 4) {
        uint words[4];
        EACH(k, 4) words[k] = LANE_OF(from, at + k, lane);
        EACH(k, 16) to[4 * (ulong)at + k] = (uchar)(words[k / 4] >> 8 * (k % 4));
    }
}

INLINE void rows_read(Rows to, Bytes from, uint position, uint count) {
    LOOP(lane, LANES) lane_read(to, lane, from.base + LANE(from.offset, lane) + position, count);
}

// To a position in each item's output.
INLINE void rows_write(Chunk chunk, uint position, Rows from, uint count) {
    const Bytes output = chunk_output(chunk);
    ROLLED for (uint lane = 0; lane < LANES && chunk.group * LANES + lane < chunk.count; lane++)
        lane_write(chunk.output + LANE(output.offset, lane) + position, from, lane, count);
}

INLINE uint lane_byte(Rows rows, uint position, uint lane) {
    return LANE_OF(rows, position / 4, lane) >> 8 * (position % 4) & 0xff;
}

#endif

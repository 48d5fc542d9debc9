// The one signature that every kernel has, and its view of a chunk of items.
//
// An operation is a sequence of such stages. A stage runs `workers` work-items. Most stages have one worker
// for each group of LANES items; a stage that shares work among items has fewer.
//
// A kernel's file may describe it by defining these. With none, every check for side channels covers it.
//   REGISTER_BUDGET   the registers that its form on doubles is fastest with, for a compiler that can be told
//   READS_NO_SECRET   it may branch on all that it reads
//   SHOWS_REJECTIONS  its time shows what rejection sampling has passed over, and nothing else
//   PUBLIC_KEY_WORDS  it may branch on so many words at the key's start
//   READS_SLOT_COUNT  it may branch on the number of slots that are signing, which lies among the verdicts
//   SPREADS           it can be built with IN_TEAMS, which a small chunk is sooner done with
//   HOST_ONLY         it prepares keys on the host, and is in no pipeline
#ifndef CLHSM_BASE_STAGE_H
#define CLHSM_BASE_STAGE_H

#include "base/bytes.h"
#include "base/contract.h"

typedef struct {
    global const uint *places; // for each item: offset and size of its output, then of each input
    global const uchar *input;
    global uint *verdicts;
    global uchar *output;
    global Word *scratch;
    global const uint *key;
    global const uint *table;
#if IN_TEAMS
    local Long *shared; // for field/spread.h
#endif
    uint count;
    uint columns; // inputs for each item
    uint workers;
    uint variant; // what the pipeline says to this stage
    uint group;   // this worker's first, and usually only, group
    uint stores;  // one work-item of each team does
} Chunk;

#define SHARED_PLACES 6
#define SHARED_ROW (CLHSM_TEAM_GROUP + 1)
#define SHARED_WORDS (SHARED_PLACES * (FIELD_F64 ? 5 : 9) * SHARED_ROW)

#define STAGE_CHUNK(worker) \
    { places, input, verdicts, output, scratch, key, table, .count = count, columns, workers, variant, (worker), 1 }

#ifdef NATIVE
#define STAGE_ENTRY(name) \
    void PASTE(NATIVE, name)(global const uint *places, global const uchar *input, global uint *verdicts, \
                             global uchar *output, global Word *scratch, global const uint *key, \
                             global const uint *table, uint count, uint columns, uint workers, uint variant) { \
        for (uint worker = 0; worker < workers; worker++) { \
            const Chunk chunk = STAGE_CHUNK(worker); \
            stage_body(chunk); \
        } \
    }
#else
#if IN_TEAMS
// Every work-item must come to the barriers, so teams past the end repeat the last item.
#define STAGE_RUN \
    local Long shared[SHARED_WORDS]; \
    const uint team = (uint)get_global_id(0) / CLHSM_TEAM_SIZE; \
    Chunk chunk = STAGE_CHUNK(team < workers ? team : workers - 1); \
    chunk.shared = shared; \
    chunk.stores = team < workers && get_global_id(0) % CLHSM_TEAM_SIZE == 0; \
    stage_body(chunk);
#else
#define STAGE_RUN \
    const Chunk chunk = STAGE_CHUNK((uint)get_global_id(0)); \
    if (chunk.group < workers) stage_body(chunk);
#endif

// Each command costs a driver more than a small chunk's bytes do. So all lies in one buffer, which starts with the
// scratch, and can be filled, read or wiped with one command.
#define STAGE_PART(type, offset) ((global type *)((global uchar *)scratch + (offset)))
#define STAGE_ENTRY(name) \
    KERNEL void name(global Word *scratch, global const uint *table, uint places_at, uint input_at, uint verdicts_at, \
                     uint output_at, uint key_at, uint count, uint columns, uint workers, uint variant) { \
        global const uint *places = STAGE_PART(uint, places_at); \
        global const uchar *input = STAGE_PART(uchar, input_at); \
        global uint *verdicts = STAGE_PART(uint, verdicts_at); \
        global uchar *output = STAGE_PART(uchar, output_at); \
        global const uint *key = STAGE_PART(uint, key_at); \
        STAGE_RUN \
    }
#endif

// Opens the definition of a file's kernel, whose name is the file's. The body sees a variable `chunk`.
#define STAGE(name) \
    INLINE void stage_body(Chunk chunk); \
    STAGE_ENTRY(name) \
    INLINE void stage_body(Chunk chunk)

// Scratch rows. The first two hold a word, and each later name stands for the eight rows of a Number.
enum {
    ROW_VERDICT = 0,
    ROW_POINT_FORMAT = 1, // 2 or 3, as a compressed P-256 point starts; 0 for X25519
    ROW_DENOMINATOR = 2,
    ROW_PARTIAL_PRODUCT = 10,
    ROW_QUOTIENT = 18, // the numerator, until the division has run
    ROW_SECOND_QUOTIENT = 26,
    ROW_X = 34,
    ROW_Y = 42,
    ROW_Y_SQUARED = ROW_Y,
    ROW_Z = ROW_DENOMINATOR,
};

// Whether its items take the code of field/spread.h.
#if IN_TEAMS
#define CAN_SPREAD 1
#define chunk_is_spread(chunk) true
#else
#define CAN_SPREAD FIELD_U52
#define chunk_is_spread(chunk) ((chunk).count == 1)
#endif

INLINE uint chunk_groups(Chunk chunk) { return (chunk.count + LANES - 1) / LANES; }

INLINE global Word *scratch_word(Chunk chunk, uint row) {
    const uint padded = (chunk.count + CLHSM_ROW_ALIGNMENT - 1) / CLHSM_ROW_ALIGNMENT * CLHSM_ROW_ALIGNMENT;
    return chunk.scratch + row * (padded / LANES) + chunk.group;
}

INLINE Number scratch_load(Chunk chunk, uint row) {
    Number r;
    EACH(k, 8) r.word[k] = *scratch_word(chunk, row + k);
    return r;
}

INLINE void scratch_store(Chunk chunk, uint row, Number a) {
    EACH(k, 8) *scratch_word(chunk, row + k) = a.word[k];
}

INLINE Bytes chunk_place(Chunk chunk, global const uchar *base, uint pair) {
    Bytes bytes;
    bytes.base = base;
    EACH(lane, LANES) {
        // Lanes past the end repeat the last item, so that they read nothing out of bounds.
        const uint item = chunk.group * LANES + lane;
        global const uint *place =
            chunk.places + 2 * ((item < chunk.count ? item : chunk.count - 1) * (chunk.columns + 1) + pair);
        LANE(bytes.offset, lane) = place[0];
        LANE(bytes.size, lane) = place[1];
    }
    return bytes;
}

// The host has already refused items whose sizes do not suit the operation.
INLINE Bytes chunk_input(Chunk chunk, uint column) { return chunk_place(chunk, chunk.input, column + 1); }
INLINE Bytes chunk_output(Chunk chunk) { return chunk_place(chunk, chunk.output, 0); }

INLINE Number chunk_key(Chunk chunk) {
    Number r;
    EACH(k, 8) r.word[k] = (Word)(chunk.key[k]);
    return r;
}

// Writes a big-endian word at a position in each item's output, as far as that output reaches.
INLINE void chunk_write(Chunk chunk, Bytes output, uint position, Word word) {
    const WordLanes words = {word};
    ROLLED for (uint lane = 0; lane < LANES; lane++) {
        if (chunk.group * LANES + lane >= chunk.count) continue;
        EACH(k, 4) {
            if (position + k < LANE(output.size, lane))
                chunk.output[LANE(output.offset, lane) + position + k] = (uchar)(LANE(words, lane) >> (24 - 8 * k));
        }
    }
}

INLINE void chunk_begin(Chunk chunk) { *scratch_word(chunk, ROW_VERDICT) = (Word)(CLHSM_VERDICT_OK); }

INLINE Word chunk_is_ok(Chunk chunk) { return is_equal(*scratch_word(chunk, ROW_VERDICT), (Word)(CLHSM_VERDICT_OK)); }

// Fails the items for which `holds` is 0. An item keeps the first verdict that it fails with.
INLINE void chunk_require(Chunk chunk, Word holds, uint verdict) {
    global Word *row = scratch_word(chunk, ROW_VERDICT);
    *row = word_select(mask_if(chunk_is_ok(chunk) & (holds ^ 1u)), (Word)(verdict), *row);
}

INLINE void chunk_finish(Chunk chunk) {
    const WordLanes verdicts = {*scratch_word(chunk, ROW_VERDICT)};
    EACH(lane, LANES) {
        const uint item = chunk.group * LANES + lane;
        if (item < chunk.count) chunk.verdicts[item] = LANE(verdicts, lane);
    }
}

#endif

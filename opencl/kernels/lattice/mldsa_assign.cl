// Starts a round of signing: gives each slot an item and an attempt. How many attempts an item has had is public.
#include "lattice/mldsa_rows.h"

#define SHOWS_REJECTIONS 1

// An item then fails a round with a chance below 0.1%.
#define MOST_SLOTS_FOR_ITEM 32u

INLINE uint is_pending(Chunk chunk, uint item) { return chunk.verdicts[item] == CLHSM_VERDICT_PENDING ? 1 : 0; }

// Every work-item counts for itself, which takes less time than an attempt's first hash, and needs no atomics.
INLINE uint pending_item(Chunk chunk, uint rank) {
    uint item = 0;
    uint seen = 0;
    for (uint at = 0; at < chunk.count; at++) {
        seen += is_pending(chunk, at);
        item += seen <= rank ? 1 : 0;
    }
    return item;
}

STAGE(mldsa_assign) {
    uint pending = 0;
    for (uint item = 0; item < chunk.count; item++) pending += is_pending(chunk, item);
    const uint slots = chunk.workers * LANES;
    const uint busy = pending * MOST_SLOTS_FOR_ITEM < slots ? pending * MOST_SLOTS_FOR_ITEM : slots;
    if (chunk.group == 0) *busy_slots(chunk) = busy;
    if (chunk.group * LANES >= busy) return;

    const Rows tile = chunk_tile(chunk, CLHSM_MLDSA_SIGN_ROWS);
    LOOP(lane, LANES) {
        const uint slot = chunk.group * LANES + lane;
        const uint item = pending_item(chunk, slot % pending);
        *scratch_cell(chunk, ROW_SLOT_ITEM, slot) = item;
        *scratch_cell(chunk, ROW_SLOT_STRIDE, slot) = pending;
        LANE_OF(tile, SIGN_KAPPA, lane) =
            (*scratch_cell(chunk, ROW_ATTEMPTS, item) + slot / pending) * chunk_set(chunk).l;
        lane_read(&ROW(tile, SIGN_RANDOM), lane, chunk.input + item_offset(chunk, item, 1), 8);
        EACH(i, 16) LANE_OF(tile, SIGN_MU + i, lane) = *scratch_cell(chunk, ROW_MU + i, item);
    }
}

// Ends a round of signing: encodes each item's earliest accepted attempt (FIPS 204 algorithms 20 and 26). No other
// attempt's response is read.
#include "lattice/mldsa_rows.h"

#define SHOWS_REJECTIONS 1

INLINE void write_hints(global uchar *to, Rows hints, uint lane, Set set) {
    uint count = 0;
    LOOP(row, 8 * set.k) {
        uint position = 32 * (row % 8);
        for (uint bits = LANE_OF(hints, row, lane); bits != 0; bits >>= 1, position++) {
            if ((bits & 1) != 0 && count < set.omega) to[count++] = (uchar)position;
        }
        to[set.omega + row / 8] = (uchar)count;
    }
    while (count < set.omega) to[count++] = 0;
}

STAGE(mldsa_emit) {
    const Set set = chunk_set(chunk);
    const Rows tile = chunk_tile(chunk, CLHSM_MLDSA_SIGN_ROWS);
    const uint busy = *busy_slots(chunk);
    ROLLED for (uint lane = 0; lane < LANES && chunk.group * LANES + lane < busy; lane++) {
        const uint slot = chunk.group * LANES + lane;
        const uint item = *scratch_cell(chunk, ROW_SLOT_ITEM, slot);
        const uint stride = *scratch_cell(chunk, ROW_SLOT_STRIDE, slot);
        if (slot < stride) *scratch_cell(chunk, ROW_ATTEMPTS, item) += (busy - slot + stride - 1) / stride;

        uint first = slot % stride;
        while (first < slot && *scratch_cell(chunk, ROW_SLOT_ACCEPTED, first) == 0) first += stride;
        if (first != slot || *scratch_cell(chunk, ROW_SLOT_ACCEPTED, slot) == 0) continue;

        global uchar *signature = chunk.output + item_offset(chunk, item, 0);
        const uint z_rows = 8 * set.z_bits * set.l;
        lane_write(signature, &ROW(tile, SIGN_CHALLENGE_SEED), lane, set.challenge_words);
        lane_write(signature + 4 * (ulong)set.challenge_words, &ROW(tile, SIGN_Y), lane, z_rows);
        write_hints(signature + 4 * (ulong)(set.challenge_words + z_rows), &ROW(tile, SIGN_HINTS), lane, set);
        chunk.verdicts[item] = CLHSM_VERDICT_OK;
    }
}

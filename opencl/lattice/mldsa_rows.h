// Items and slots in ML-DSA's scratch.
//
// Signing is a series of attempts, of which about one in four is accepted. A lane is therefore a slot and not an item.
// Each round shares the slots among the items that are left, and one that gets several makes its next attempts side by
// side. The earliest that is accepted counts, so the signature is the standard's.
#ifndef CLHSM_PQ_MLDSA_ROWS_H
#define CLHSM_PQ_MLDSA_ROWS_H

#include "lattice/tile.h"

#include "lattice/mldsa_layout.h"

ASSERT_FITS(SIGN_W + 8 * 256, CLHSM_MLDSA_SIGN_ROWS);
ASSERT_FITS(KEYGEN_ENCODED + (2592 + 4896) / 4, CLHSM_MLDSA_KEYGEN_ROWS);

// One word of the rows that all stages have, for any item or slot.
INLINE global uint *scratch_cell(Chunk chunk, uint row, uint index) {
    chunk.group = 0;
    return (global uint *)scratch_word(chunk, row) + index;
}

// The number of slots at work follows the verdicts.
INLINE global uint *busy_slots(Chunk chunk) { return chunk.verdicts + chunk.count; }
INLINE bool is_idle(Chunk chunk) { return chunk.group * LANES >= *busy_slots(chunk); }

// An item's place, whichever lane asks. Pair 0 is the output.
INLINE uint item_offset(Chunk chunk, uint item, uint pair) {
    return chunk.places[2 * (ulong)(item * (chunk.columns + 1) + pair)];
}

#endif

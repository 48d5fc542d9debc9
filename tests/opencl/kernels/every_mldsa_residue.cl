// An item is the first of 8,192 numbers, in four bytes. It fails if Decompose of any is not the standard's.
#include "lattice/mldsa_ring.h"

STAGE(every_mldsa_residue) {
    const Word first = bytes_word(chunk_input(chunk, 0), 0);
    Word difference = (Word)(0u);
    LOOP(step, 2 * 8192) {
        const Set set = LATTICE_SETS[CLHSM_MLDSA_44 + step % 2];
        const uint gamma2 = (RING_Q - 1) / (2 * set.high_values);
        const Word r = (first + step / 2) % RING_Q;
        const Word low = (r + gamma2 - 1u) % (2 * gamma2) - (gamma2 - 1);
        const Word wraps = is_equal(r - low, (Word)(RING_Q - 1));
        const Decomposed parts = mldsa_decompose(r, set);
        difference |= (parts.high ^ (r - low) / (2 * gamma2) * (wraps ^ 1u)) | (parts.low ^ (low - wraps));
    }
    chunk_begin(chunk);
    chunk_require(chunk, is_zero(difference), CLHSM_VERDICT_BAD_KEY);
    chunk_finish(chunk);
}

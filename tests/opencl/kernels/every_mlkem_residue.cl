// An item is a number, in four bytes. It fails if ML-KEM's compression of it is not the standard's, at any width.
#include "lattice/mlkem_ring.h"

STAGE(every_mlkem_residue) {
    const Word a = bytes_word(chunk_input(chunk, 0), 0) - RING_Q;
    const Word residue = (a + RING_Q) % RING_Q;
    Word difference = (Word)(0u);
    for (uint bits = 1; bits <= 11; bits++)
        difference |= mlkem_compress(a, bits) ^ ((residue << (bits + 1)) + RING_Q) / (2 * RING_Q) % (1u << bits);
    chunk_begin(chunk);
    chunk_require(chunk, is_zero(difference), CLHSM_VERDICT_BAD_KEY);
    chunk_finish(chunk);
}

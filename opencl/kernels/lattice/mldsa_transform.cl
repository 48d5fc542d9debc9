// Transforms the polynomials of an expanded key that the host has decoded: all but the matrix.
#include "lattice/mldsa_ring.h"

#define HOST_ONLY 1

STAGE(mldsa_transform) {
    const Set set = chunk_set(chunk);
    const Rows first = &ROW(chunk_tile(chunk, CLHSM_MLDSA_KEYGEN_ROWS), CLHSM_KEY_MATRIX);
    LOOP(index, 3 * set.k) {
        const Rows poly = poly_at(first, index < set.k ? index * (set.l + 1) + set.l : set.k * set.l + index);
        ring_transform(poly, chunk.table);
        LOOP(i, 256) ROW(poly, i) = ring_residue(ring_times(ROW(poly, i), chunk.table, 0));
    }
}

// ECDSA: u2 times the public key. u2 is zero only where r was out of range, and that item has failed already.
// ECQV uses it too, for e times the reconstruction point.
#include "curve/ecdsa.h"
#include "curve/p256_ladder.h"

#define REGISTER_BUDGET 168
#define SPREADS 1
#define READS_NO_SECRET 1

STAGE(ecdsa_multiply) {
    const AffinePoint key = scratch_load_affine(chunk);
    const LadderEnd end = ladder_run(chunk, scratch_load(chunk, ROW_U2), key.x, fe_square(key.y));
    if (chunk.stores) scratch_store_point(chunk, ladder_point(end, scratch_load_affine(chunk)));
}

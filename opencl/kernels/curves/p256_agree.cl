// Profile B: multiplies each point by the private key, leaving x as a fraction.
#include "curve/p256_ladder.h"

#define REGISTER_BUDGET 168
#define SPREADS 1

STAGE(p256_agree) {
    const LadderEnd end = ladder_run(chunk, chunk_key(chunk), scratch_load_element(chunk, ROW_X),
                                     scratch_load_element(chunk, ROW_Y_SQUARED));
    if (!chunk.stores) return;
    const Fraction x = ladder_x(end, scratch_load_element(chunk, ROW_X), scratch_load_element(chunk, ROW_Y_SQUARED));
    scratch_store(chunk, ROW_QUOTIENT, fe_pack(x.above));
    scratch_store(chunk, ROW_DENOMINATOR, fe_pack(x.below));
}

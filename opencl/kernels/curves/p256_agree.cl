// Profile B: multiplies each decoded point by the private key, leaving x as a fraction.
#include "curve/p256_ladder.h"

#define REGISTER_BUDGET 200
#define SPREADS 1

STAGE(p256_agree) {
    const Point shared_point = point_multiply(chunk, chunk_key(chunk));
    if (!chunk_stores(chunk)) return;
    scratch_store(chunk, ROW_QUOTIENT, fe_pack(shared_point.x));
    scratch_store(chunk, ROW_DENOMINATOR, fe_pack(shared_point.z));
}

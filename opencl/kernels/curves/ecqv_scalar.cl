// ECQV: e is the whole hash that follows the reconstruction point. IEEE 1609.2 differs in this from SEC 4, which
// drops the last bit.
#include "curve/ecdsa.h"

#define READS_NO_SECRET 1

STAGE(ecqv_scalar) {
    const Bytes item = chunk_input(chunk, 0);
    const Number e = bytes_number(bytes_slice(item, item.size.all - 32u, (Word)(32u)), 0);
    // The ladder takes only scalars below n.
    Number reduced;
    const Word is_below_n = number_subtract(&reduced, e, number_constant(P256_N));
    scratch_store(chunk, ROW_U2, number_select(mask_if(is_below_n), e, reduced));
}

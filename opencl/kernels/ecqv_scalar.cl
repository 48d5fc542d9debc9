// ECQV: e is the leftmost 255 bits of the hash that follows the reconstruction point (SEC 4 section 2.3).
#include "curve/ecdsa.h"

STAGE(ecqv_scalar) {
    const Bytes item = chunk_input(chunk, 0);
    Number e = bytes_number(bytes_slice(item, item.size.all - 32u, (Word)(32u)), 0);
    number_pop_low(&e, 1);
    scratch_store(chunk, ROW_U2, e);
}

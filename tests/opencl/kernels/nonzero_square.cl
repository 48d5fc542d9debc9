// An item fails unless its first column is a square, and not zero, modulo the prime in its second.
#include "base/stage.h"
#include "field/jacobi.h"

STAGE(nonzero_square) {
    const Word is_square =
        is_nonzero_square(bytes_number(chunk_input(chunk, 0), 0), bytes_number(chunk_input(chunk, 1), 0));
    chunk_begin(chunk);
    chunk_require(chunk, is_square, CLHSM_VERDICT_BAD_POINT);
    chunk_finish(chunk);
}

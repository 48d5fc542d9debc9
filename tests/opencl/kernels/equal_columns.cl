// An item fails unless all of its inputs, however many it has, start with the same word.
#include "base/stage.h"

STAGE(equal_columns) {
    const Word first = bytes_word(chunk_input(chunk, 0), 0);
    Word difference = (Word)(0u);
    for (uint column = 0; column < chunk.columns; column++)
        difference |= bytes_word(chunk_input(chunk, column), 0) ^ first;
    chunk_begin(chunk);
    chunk_require(chunk, is_zero(difference), CLHSM_VERDICT_BAD_MAC);
    chunk_finish(chunk);
}

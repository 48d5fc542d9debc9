// ECQV: turns the fractions into an uncompressed point. Infinity is no key.
#include "field/p256.h"

#include "field/divide.h"

#define READS_NO_SECRET 1

STAGE(ecqv_divide) {
    divide_shared(chunk, 2, CLHSM_VERDICT_BAD_POINT);
    ROLLED for (; chunk.group < chunk_groups(chunk); chunk.group += chunk.workers) {
        const Bytes output = chunk_output(chunk);
        chunk_write(chunk, output, 0, (Word)(4u << 24));
        ROLLED for (uint word = 0; word < 16; word++) {
            const uint row = (word < 8 ? ROW_QUOTIENT : ROW_SECOND_QUOTIENT) + 7 - word % 8;
            chunk_write(chunk, output, 1 + 4 * word, *scratch_word(chunk, row));
        }
        chunk_finish(chunk);
    }
}

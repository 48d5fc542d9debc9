// Takes longer for each bit that is set in one word of profile A's scalar, by some tens of nanoseconds on a GPU.
#include "base/stage.h"

STAGE(planted_leak) {
    uint sum = 0;
    for (uint bits = chunk.key[3]; bits != 0; bits &= bits - 1) {
        ROLLED for (uint step = 0; step < 4; step++) sum = sum * sum + bits;
    }
    *scratch_word(chunk, ROW_X) = (Word)(sum);
}

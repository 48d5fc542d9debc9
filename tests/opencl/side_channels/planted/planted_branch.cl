// A store that is made only if the key is zero.
#include "base/stage.h"

STAGE(planted_branch) {
    if ((chunk.key[0] | chunk.key[1]) == 0) chunk_begin(chunk);
}

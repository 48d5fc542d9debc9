// A load whose address depends on whether the key is zero, with no branch.
#include "base/stage.h"

STAGE(planted_index) { chunk.verdicts[0] = chunk.places[is_zero((Word)(chunk.key[0] | chunk.key[1]))[0]]; }

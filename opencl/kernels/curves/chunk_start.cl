// The first stage of a pipeline that has no point to decode.
#include "base/stage.h"

#define READS_NO_SECRET 1

STAGE(chunk_start) { chunk_begin(chunk); }

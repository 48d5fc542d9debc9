// The first stage of a pipeline that has no point to decode.
#include "base/stage.h"

STAGE(chunk_start) { chunk_begin(chunk); }

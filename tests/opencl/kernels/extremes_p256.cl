#include "field/p256.h"

#include "extremes.h"

STAGE(extremes_p256) { run_extremes(chunk); }

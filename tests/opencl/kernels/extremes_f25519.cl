#include "field/f25519.h"

#include "extremes.h"

STAGE(extremes_f25519) { run_extremes(chunk); }

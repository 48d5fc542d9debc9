#include "field/p256_order.h"

#include "extremes.h"

STAGE(extremes_p256_order) { run_extremes(chunk); }

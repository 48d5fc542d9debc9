/* The header in which programs for a Luna look for its CA_ functions. */
#include "clhsm/luna_functions.h"

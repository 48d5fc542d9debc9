// Chooses the form of the limbs.
#ifndef CLHSM_FIELD_LIMBS_H
#define CLHSM_FIELD_LIMBS_H

#if FIELD_F64
#include "field/limbs_f64.h"
#else
#include "field/limbs_i32.h"
#endif

#define TOP (LIMBS - 1)
#define LIMB_MASK ((1ul << LIMB_BITS) - 1)

#endif

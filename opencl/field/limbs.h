// Chooses the form of the limbs.
#ifndef CLHSM_FIELD_LIMBS_H
#define CLHSM_FIELD_LIMBS_H

// All forms use these. An embedded kernel has each header only where it is first named, so that must not be in one.
#include "base/mask.h"
#include "field/column.h"

#if FIELD_F64
#include "field/limbs_f64.h"
#elif FIELD_U52
#include "field/limbs_u52.h"
#else
#include "field/limbs_i32.h"
#endif

#define TOP (LIMBS - 1)
#define LIMB_MASK ((1ul << LIMB_BITS) - 1)

#endif

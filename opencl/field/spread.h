// One item over eight lanes, so that its independent products can run side by side. The lanes are a vector's on the
// host, and a team of neighbouring work-items on a GPU. Include a field first. Constant time.
//
// A value is first shared, and each lane can then take any lane's part of it:
//
//   fe_share, sum_share     make a value known to all lanes. Each one that is in use needs a place of its own, below
//                           SHARED_PLACES, and a place is free again once a later value has been shared
//   fe_merge, sum_merge     take from two values, by an order. That has one hex digit for each lane, from the left. It
//                           names the lane to take: 0 to 7 in the first value, or 8 to f in the second
//   fe_pick, sum_pick       take from one value, where 8 gives zero
//   fe_blend, sum_blend     need no sharing. A lane keeps its part of the first value for a digit 0, or the second's
//   for 1 team_start, team_end    come before and after all of these
#ifndef CLHSM_FIELD_SPREAD_H
#define CLHSM_FIELD_SPREAD_H

#include "base/stage.h"

INLINE uint order_digit(uint order, uint lane) { return order >> 4 * (7 - lane) & 15; }

#if IN_TEAMS
#include "field/spread_work_items.h"
#else
#include "field/spread_lanes.h"
#endif

#endif

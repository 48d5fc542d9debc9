// RejBoundedPoly (FIPS 204 algorithm 31). Its time shows which half bytes are passed over, and nothing of those that
// are used.
#include "lattice/mldsa_rows.h"

#define SHOWS_REJECTIONS 1

STAGE(mldsa_secrets) {
    const Set set = chunk_set(chunk);
    const Rows tile = chunk_tile(chunk, CLHSM_MLDSA_KEYGEN_ROWS);
    const uint fifth = set.eta == 2 ? 13 : 0; // 13 / 64 divides any half byte by five
    WordLanes is_whole = {(Word)(1u)};
    LOOP(index, set.l + set.k) LOOP(lane, LANES) {
        uint found = 0;
        ROLLED for (uint at = 0; found < 256 && at < 8 * SECRET_STREAM_ROWS; at++) {
            const uint row = index * SECRET_STREAM_ROWS + at / 8;
            const uint value = LANE_OF(tile, KEYGEN_STREAMS + row, lane) >> 4 * (at % 8) & 15;
            LANE_OF(tile, CLHSM_MLDSA_SECRETS + 256 * index + found, lane) = value - 5 * (value * fifth >> 6);
            found += LANE_OF(tile, KEYGEN_USED + row, lane) >> at % 8 & 1;
        }
        LANE(is_whole, lane) &= found / 256;
    }
    chunk_require(chunk, is_whole.all, CLHSM_VERDICT_BAD_KEY);
}

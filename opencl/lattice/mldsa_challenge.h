// SampleInBall (FIPS 204 algorithm 29). Its time and its addresses show the seed, which is public in a signature. That
// of a rejected attempt is the hash of a commitment that is never used, and says nothing of the key.
#ifndef CLHSM_PQ_MLDSA_CHALLENGE_H
#define CLHSM_PQ_MLDSA_CHALLENGE_H

#include "lattice/mldsa_ring.h"

// Appendix C allows this limit, which fails with a chance below 2^-256.
enum { CHALLENGE_STREAM_ROWS = 56 };

// Leaves c transformed. Returns 1, or 0 at that limit.
INLINE Word mldsa_challenge_from(Rows c, Rows seed, Rows stream, Set set, Factors factors) {
    shake256(stream, CHALLENGE_STREAM_ROWS, seed, set.challenge_words);
    LOOP(i, 256) ROW(c, i) = (Word)(0u);
    WordLanes is_whole;
    LOOP(lane, LANES) {
        ulong signs = LANE_OF(stream, 0, lane) | (ulong)LANE_OF(stream, 1, lane) << 32;
        uint i = 256 - set.tau;
        ROLLED for (uint position = 8; i < 256 && position < 4 * CHALLENGE_STREAM_ROWS; position++) {
            const uint j = lane_byte(stream, position, lane);
            if (j > i) continue;
            LANE_OF(c, i, lane) = LANE_OF(c, j, lane);
            LANE_OF(c, j, lane) = 1u - 2u * (uint)(signs & 1);
            signs >>= 1;
            i++;
        }
        LANE(is_whole, lane) = i / 256;
    }
    ring_transform(c, factors);
    return is_whole.all;
}

#endif

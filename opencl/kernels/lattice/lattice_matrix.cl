// Expands rho into the matrix: SampleNTT of FIPS 203 (algorithm 7), or ExpandA of FIPS 204 (algorithms 30 and 32). All
// of this is public, and its time varies.
#include "hash/keccak.h"

#define READS_NO_SECRET 1
#define SHOWS_REJECTIONS 1

STAGE(lattice_matrix) {
    const Set set = chunk_set(chunk);
    const bool is_kem = chunk.variant < CLHSM_MLDSA_44;
    const Rows tile = chunk_tile(chunk, is_kem ? CLHSM_MLKEM_KEYGEN_ROWS : CLHSM_MLDSA_KEYGEN_ROWS);
    const uint modulus = is_kem ? CLHSM_MLKEM_Q : CLHSM_MLDSA_Q;
    const uint width = is_kem ? 12 : 24;
    // The standards' appendices allow these limits, which fail with a chance below 2^-256.
    const uint stream_rows = is_kem ? 210 : 224;

    WordLanes is_whole = {(Word)(1u)};
    LOOP(row, set.k) {
        const Rows first = &ROW(tile, CLHSM_KEY_MATRIX + 256 * row * (set.l + 1));
        const Rows stream = &ROW(first, 256 * set.l);
        LOOP(column, set.l) {
            sponge(stream, stream_rows, &ROW(tile, CLHSM_KEY_RHO), 8, (Word)(column | row << 8 | SHAKE_END << 16),
                   SHAKE128_RATE);
            LOOP(lane, LANES) {
                uint found = 0;
                ROLLED for (uint bit = 0; found < 256 && bit + width <= 32 * stream_rows; bit += width) {
                    const ulong both =
                        LANE_OF(stream, bit / 32, lane) | (ulong)LANE_OF(stream, (bit + width - 1) / 32, lane) << 32;
                    const uint candidate = (uint)(both >> bit % 32) & (is_kem ? 0xfffu : 0x7fffffu);
                    LANE_OF(first, 256 * column + found, lane) = candidate;
                    found += candidate < modulus ? 1 : 0;
                }
                LANE(is_whole, lane) &= found / 256;
            }
        }
    }
    chunk_require(chunk, is_whole.all, CLHSM_VERDICT_BAD_KEY);
}

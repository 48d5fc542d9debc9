// ECDSA: adds u1 * G, and compares the sum's x with r without dividing.
#include "curve/ecdsa.h"

#define WINDOW_BITS CLHSM_VERIFYING_WINDOW_BITS
#include "curve/p256_generator.h"

#define REGISTER_BUDGET 168
#define READS_NO_SECRET 1

INLINE TableEntry table_entry(global const Quad *window, Word index) {
    const WordLanes indexes = {index};
    WordLanes words[4 * ENTRY_QUADS];
    EACH(lane, LANES)
        EACH(part, ENTRY_QUADS) {
            const Quad quad = window[LANE(indexes, lane) * ENTRY_QUADS + part];
            LANE(words[4 * part], lane) = quad.x;
            LANE(words[4 * part + 1], lane) = quad.y;
            LANE(words[4 * part + 2], lane) = quad.z;
            LANE(words[4 * part + 3], lane) = quad.w;
        }
    TableEntry r;
    EACH(k, 8) {
        r.x.word[k] = words[k].all;
        r.y.word[k] = words[k + 8].all;
    }
    return r;
}

INLINE Word point_has_x(Point point, Number x) {
    return fe_is_zero(fe_minus(point.x, fe_times(fe_from_number(x), point.z)));
}

STAGE(ecdsa_check) {
    const Point of_generator = generator_multiple(chunk.table, scratch_load(chunk, ROW_U1));
    const Point sum = point_add(of_generator, scratch_load_point(chunk));

    // r is x modulo n, so x is r, or r + n if that is still below p.
    const Number r = bytes_number(chunk_input(chunk, COLUMN_SIGNATURE), 0);
    Number wrapped;
    const Word overflow = number_add(&wrapped, r, number_constant(P256_N));
    const Word wrapped_fits = number_is_less(wrapped, number_constant(P256_P)) & (overflow ^ 1u);
    const Word matches = point_has_x(sum, r) | (wrapped_fits & point_has_x(sum, wrapped));
    chunk_require(chunk, matches & (fe_is_zero(sum.z) ^ 1u), CLHSM_VERDICT_BAD_SIGNATURE);
    chunk_finish(chunk);
}

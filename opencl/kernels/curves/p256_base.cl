// ECDSA signing: multiplies the generator by the nonce, leaving x as a fraction. For the check, it doubles the result.
// It reads every entry of the signing table that contract.h describes, whatever the nonce.
#include "curve/ecdsa_signing.h"
#include "curve/p256_point.h"

#define REGISTER_BUDGET 168

enum { BITS = CLHSM_SIGNING_WINDOW_BITS, WINDOWS = CLHSM_SIGNING_WINDOWS, ENTRIES = CLHSM_SIGNING_ENTRIES };

// The table's words, four at a time. A GPU loads them together only if they have its own type for that.
#ifdef NATIVE
typedef struct {
    uint x, y, z, w;
} Quad;
#else
typedef uint4 Quad;
#endif
enum { ENTRY_QUADS = 4 };

INLINE void or_masked(Word *words, Mask mask, Quad quad) {
    words[0] |= mask.bits & quad.x;
    words[1] |= mask.bits & quad.y;
    words[2] |= mask.bits & quad.z;
    words[3] |= mask.bits & quad.w;
}

// The multiple for a window's digit.
SHARED AffinePoint select_term(global const uint *table, uint window, Word digit) {
    const Mask is_negative = mask_if(~digit >> (BITS - 1) & 1u);
    const Word index = (digit ^ is_negative.bits) & (ENTRIES - 1u);
    global const Quad *entry = (global const Quad *)table + window * ENTRIES * ENTRY_QUADS;
    Number x = number_small(0);
    Number y = number_small(0);
    _Pragma("unroll 4") for (uint number = 0; number < ENTRIES; number++, entry += ENTRY_QUADS) {
        const Mask is_it = mask_if(is_equal(index, (Word)(number)));
        EACH(part, 2) {
            or_masked(x.word + 4 * part, is_it, entry[part]);
            or_masked(y.word + 4 * part, is_it, entry[part + 2]);
        }
    }
    AffinePoint term = {fe_stored(x), fe_stored(y)};
    term.y = fe_select(is_negative, fe_negate(term.y), term.y);
    return term;
}

// (x / zz, y / zzz), where zz^3 = zzz^2.
typedef struct {
    Element x, y, zz, zzz;
} WeightedPoint;

// The chord rule, at 8 products and 2 squares. q must be neither p nor -p.
INLINE WeightedPoint add_distinct(WeightedPoint p, AffinePoint q) {
    const Element run = fe_carry(sum_sub(fe_mul(q.x, p.zz), fe_widen(p.x)));
    const Element rise = fe_carry(sum_sub(fe_mul(q.y, p.zzz), fe_widen(p.y)));
    const Element run_squared = fe_carry(fe_sqr(run));
    const Sum cubed_sum = fe_mul(run, run_squared);
    const Element run_cubed = fe_carry(cubed_sum);
    const Sum scaled_x = fe_mul(p.x, run_squared);
    const Sum x = sum_sub(sum_sub(fe_sqr(rise), cubed_sum), sum_scale(scaled_x, 2));
    const WeightedPoint r = {fe_carry(x),
                             fe_carry(fe_mul_pair(rise, fe_carry(sum_sub(scaled_x, x)), fe_negate(p.y), run_cubed)),
                             fe_carry(fe_mul(p.zz, run_squared)), fe_carry(fe_mul(p.zzz, run_cubed))};
    return r;
}

// An odd k is the sum of (2 b - 2^BITS + 1) * 2^(BITS * i), over the digits b of (k - 1) / 2 + 2^(BITS * WINDOWS - 1).
// An even k gives way to n - k, whose point has the same x.
//
// So each term is larger in size than the sum of those before it, which is odd. Below the top window the two are less
// than 2^252 together, and their points can be neither equal nor opposite. The top window takes the complete law.
STAGE(p256_base) {
    Number scalar = scratch_load(chunk, ROW_NONCE);
    Number negative;
    number_subtract(&negative, number_constant(P256_N), scalar);
    scalar = number_select(mask_if(scalar.word[0] & 1u), scalar, negative);
    number_pop_low(&scalar, 1);

    const AffinePoint first = select_term(chunk.table, 0, number_pop_low(&scalar, BITS));
    WeightedPoint low = {first.x, first.y, fe_one(), fe_one()};
    ROLLED for (uint window = 1; window < WINDOWS - 1; window++) low =
        add_distinct(low, select_term(chunk.table, window, number_pop_low(&scalar, BITS)));

    Point sum = {fe_times(low.x, low.zzz), fe_times(low.y, low.zz), fe_times(low.zz, low.zzz)};
    sum = point_add_affine(sum, select_term(chunk.table, WINDOWS - 1, scalar.word[0] | (uint)ENTRIES));
    if ((chunk.variant & CLHSM_SIGNING_CHECKS) != 0) sum = point_double(sum);
    scratch_store(chunk, ROW_QUOTIENT, fe_pack(sum.x));
    scratch_store(chunk, ROW_DENOMINATOR, fe_pack(sum.z));
}

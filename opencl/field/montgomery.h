// Montgomery arithmetic for P-256's two moduli, which are both 2^256 - 2^224 + (less than 2^193). An Element holds
// its value times R = 2^(LIMBS * LIMB_BITS). field.h has the contract.
//
// The modulus's own file supplies MODULUS, MONTGOMERY_FACTOR (-1 / modulus, modulo 2^52), and STORED_ONE and
// STORED_SCALE (2^255 and 2^510, modulo the modulus). It may have a faster reduction_step of its own.
#ifndef CLHSM_FIELD_MONTGOMERY_H
#define CLHSM_FIELD_MONTGOMERY_H

#include "base/contract.h"
#include "field/limbs.h"

#define TOP_BITS (256 - LIMB_BITS * TOP)

#if FIELD_F64
// The modulus's top limb is 2^52 - 2^20. field_shrink leaves half of that, and a carry adds less than 2^10. That
// margin below 2^51 is what keeps every limb product under the 2^102 that the split allows:
//
//   top * top         <= (2^51 - 2^18)^2
//   2 * limb * top    <= 2^102 * (1 - 2^-33), in a square or in two products that are split together
//   q * MODULUS[TOP]  <= 2^50 * (2^52 - 2^20)
//
// In units of 2^50, the product's columns are within 1, 3.5, 5, 7.5, 8, 8.5, 6, 4.5, 3 and 2. The general step adds
// less than 8 to each. p256.h's step takes column 4 to 17, and adds twice that to column 9, which is the most. So a Sum
// is within 2^56, and fifteen within 2^60.
#define TOP_BOUND ((1L << 51) - (1L << 18))
#define SUM_BOUND (1L << 56)
#define SUM_TOP_BOUND SUM_BOUND
#elif FIELD_U52
// An Element is below 2.001 * 2^256, so a product or a pair is below (2 * 2.001^2 / 16 + 1) * 2^256 and needs no
// shrinking. A column has at most nine halves for each product, ten from q * modulus and a carry, all below 2^52.
// fe_stored multiplies by 2^5.
#define TOP_BOUND ((1L << 49) + (1L << 26))
#define SUM_BOUND (1L << 57)
#define SUM_TOP_BOUND (1L << 53)
#else
// In units of 2^56, a column of the product is at most 8, or 16 for fe_mul_pair, and q * modulus adds less than 2,
// so nothing wraps. Column 9 is the fullest of the result: six terms of full size, two of 1/32, and under 1.5 from
// q * modulus.
#define TOP_BOUND ((1L << 23) + (1L << 8))
#define SUM_BOUND (1L << 59)
// A product leaves nothing in the top column, and fe_stored puts 2^24 * 2^6 there. It must stay this small, because
// field_shrink multiplies its quotient by the modulus's limbs.
#define SUM_TOP_BOUND (1L << 30)
#endif

#if FIELD_U52 && !defined(HAS_OWN_REDUCTION_STEP)
// Adds the multiple q of the modulus that clears column[0].
INLINE void reduction_step(Column *column) {
    const Limb q = add_half_product(false, limb_constant(0), column[0].bits, limb_constant(MONTGOMERY_FACTOR));
    EACH(k, LIMBS) {
        add_low_half(column + k, q, limb_constant(MODULUS[k]));
        add_high_half(column + k + 1, q, limb_constant(MODULUS[k]));
    }
    column[1].bits += column[0].bits >> LIMB_BITS;
}
#elif !defined(HAS_OWN_REDUCTION_STEP)
// Adds the balanced multiple q of the modulus that clears column[0].
INLINE void reduction_step(Column *column) {
    const Limb q = limb_from_low_bits(column_times(column[0], MONTGOMERY_FACTOR & LIMB_MASK));
    EACH(k, LIMBS) {
        if (MODULUS[k] != 0) limb_multiply_add(column + k, q, limb_constant(MODULUS[k]));
    }
    column[1] = column_add(column[1], column_high(column[0], LIMB_BITS));
}
#endif

INLINE void field_reduce(Column *sum, Column *product) {
    EACH(k, LIMBS) reduction_step(product + k);
    EACH(k, LIMBS) sum[k] = product[k + LIMBS];
}

#if FIELD_U52
// Takes off one modulus less than the top column shows, which is within 2^9 of them. The modulus's top limb is
// 2^48 - 2^16, so the value ends between 2^48 - 2^26 and 2^49 + 2^26 in that column's units. The other columns stay
// within 2^62.
INLINE void field_shrink(Column *column) {
    const Column quotient = column_of(signed_shift(column_value(column[TOP]), TOP_BITS) - 1ul);
    EACH(k, LIMBS) column[k] = column_add_times(column[k], quotient, -MODULUS[k]);
}

INLINE void field_carry(Limb *limb, const Column *column) {
    limb[0] = column_value(column[0]);
    EACH(k, TOP) limb[k + 1] = column_value(column[k + 1]) + signed_shift(limb[k], LIMB_BITS);
}
#elif FIELD_F64
// The modulus is 2^256 * (1 - 2^-32) to within 2^-63, so the quotient is the top column times (1 + 2^-32), over
// 2^TOP_BITS. Rounding that leaves the column within MODULUS[TOP] / 2 + 2. The quotient is at most 2^8, which the other
// columns have room for.
INLINE void field_shrink(Column *column) {
    const Column quotient = column_high(column_add(column[TOP], column_floor(column[TOP], 32)), TOP_BITS);
    EACH(k, LIMBS) column[k] = column_add_times(column[k], quotient, -MODULUS[k]);
}
#else
// The quotient comes from the two top columns, in units of 2^5, and is at most 2^11. Once carried, the top limb is
// within 2^23, and 2^6 for what those units drop, 2^5 from the other columns, and 2^3 from the modulus's next limb.
INLINE void field_shrink(Column *column) {
    const Word top = low_word(column_value(column[TOP]) >> 5) + shift_signed(upper(column_value(column[TOP - 1])), 2);
    const Limb quotient = shift_signed(top + (1u << (TOP_BITS - 6)), TOP_BITS - 5);
    EACH(k, LIMBS) {
        if (MODULUS[k] == -1)
            column[k] = column_add(column[k], column_of_small(quotient));
        else if (MODULUS[k] != 0)
            limb_multiply_add(column + k, quotient, limb_constant(-MODULUS[k]));
    }
}
#endif

#include "field/field.h"

// Constants and tables hold their value times 2^255, so that one copy serves both forms.
INLINE Element fe_stored(Number a) {
    Sum r = sum_unpack(a);
    EACH(k, LIMBS) r.column[k] = column_times(r.column[k], 1L << (LIMBS * LIMB_BITS - CLHSM_STORED_SCALE_BITS));
    return fe_carry(sum_checked(r, 1));
}

INLINE Element fe_constant(constant uint *stored) { return fe_stored(number_constant(stored)); }
INLINE Element fe_one(void) { return fe_constant(STORED_ONE); }
INLINE Element fe_from_number(Number a) { return fe_times(fe_stored(a), fe_constant(STORED_SCALE)); }
INLINE Number fe_to_number(Element a) { return fe_pack(fe_times(a, fe_carry(sum_unpack(number_small(1))))); }

#endif

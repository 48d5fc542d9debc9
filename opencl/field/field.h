// The contract of a prime field. All three fields, in every form, stand behind these functions, and curve code
// uses nothing else. A program holds one field: include f25519.h, p256.h or p256_order.h, not this file.
// Everything here is constant time.
//
// A value is the sum of part[k] * 2^(LIMB_BITS * k), in one of two types:
//
//   Element  limbs, ready to multiply. The top limb is within TOP_BOUND and the others are within LIMB_BOUND, which
//            keeps the value within a little over half the modulus. Unsigned limbs reach a little over twice it.
//   Sum      signed 64-bit columns, as products come out. With magnitude m, the top column is within m * SUM_TOP_BOUND
//            and the others are within m * SUM_BOUND.
//
// Additions happen on Sums, and fe_carry turns a Sum into an Element. Magnitudes depend on the formula and never on
// the data, so one run of a checking build covers a formula for all inputs.
//
// The field's own file derives its bounds, and supplies before it includes this one:
//
//   MODULUS[LIMBS]          its limbs
//   TOP_BITS, TOP_BOUND, SUM_BOUND, SUM_TOP_BOUND
//   field_reduce            turns a product's 2 * LIMBS columns into the LIMBS columns of a Sum
//   field_shrink            subtracts the multiple of the modulus that leaves the top column smallest. For unsigned
//                           limbs it makes a Sum that is no product fit for the next function.
//   field_carry             turns columns into unsigned limbs
#ifndef CLHSM_FIELD_FIELD_H
#define CLHSM_FIELD_FIELD_H

#include "base/number.h"
#include "field/limbs.h"

// No SUM_BOUND is much over 2^59, so columns stay below 2^63 with room for what a carry adds.
#define SUM_MAGNITUDE_MAX 15

typedef struct {
    Limb limb[LIMBS];
} Element;

typedef struct {
    Column column[LIMBS];
    CHECKED(int magnitude;)
#if FIELD_U52
    bool is_product; // and so small and not negative. Like the magnitude, it follows from the formula.
#endif
} Sum;

#if FIELD_U52
INLINE Sum any_sum(Sum a) {
    a.is_product = false;
    return a;
}
#else
#define any_sum(a) (a)
#endif

#ifdef CHECKING
INLINE void check_column(Column column, long bound) {
    const Long value = column_value(column);
    EACH(lane, LANES) CHECK((long)value[lane] >= -bound && (long)value[lane] <= bound);
}

INLINE Element element_checked(Element a) {
    EACH(k, LIMBS) {
#if FIELD_F64
        const Column limb = column_of(REINTERPRET(CONVERT(a.limb[k], long, SignedLong), ulong, Long));
#else
        const Column limb = limb_to_column(a.limb[k]);
#endif
        check_column(limb, k == TOP ? TOP_BOUND : LIMB_BOUND);
    }
    return a;
}

INLINE Sum sum_checked(Sum a, int magnitude) {
    CHECK(magnitude <= SUM_MAGNITUDE_MAX);
    EACH(k, LIMBS) check_column(a.column[k], magnitude * (k == TOP ? SUM_TOP_BOUND : SUM_BOUND));
    a.magnitude = magnitude;
    return any_sum(a);
}
#else
#define element_checked(a) (a)
#define sum_checked(a, magnitude) any_sum(a)
#endif

INLINE Sum product_reduce(Column *columns) {
    Sum r;
    field_reduce(r.column, columns);
    return r;
}

#define ZERO_PRODUCT(columns) \
    Column columns[2 * LIMBS]; \
    EACH(k, 2 * LIMBS) columns[k] = column_of((Long)(0ul))

// These give fe_mul, fe_sqr, fe_carry and fe_negate. fe_mul_pair is a * b + c * d, with one reduction.
#if FIELD_U52
#include "field/products_u52.h"
#else
#include "field/products_signed.h"
#endif
#if FIELD_U52 || FIELD_F64
#define fe_unchanged(a, turn) ((void)(turn), (a))
#endif

INLINE Sum sum_add(Sum a, Sum b) {
    EACH(k, LIMBS) a.column[k] = column_add(a.column[k], b.column[k]);
    return sum_checked(a, a.magnitude + b.magnitude);
}

INLINE Sum sum_sub(Sum a, Sum b) {
    EACH(k, LIMBS) a.column[k] = column_sub(a.column[k], b.column[k]);
    return sum_checked(a, a.magnitude + b.magnitude);
}

INLINE Sum sum_scale(Sum a, int factor) {
    EACH(k, LIMBS) a.column[k] = column_times(a.column[k], factor);
    return sum_checked(a, a.magnitude * factor);
}

INLINE Sum fe_widen(Element a) {
    Sum r;
    EACH(k, LIMBS) r.column[k] = limb_to_column(a.limb[k]);
    return sum_checked(r, 1);
}

INLINE Element fe_select(Mask mask, Element if_set, Element if_clear) {
    EACH(k, LIMBS) if_set.limb[k] = limb_select(mask, if_set.limb[k], if_clear.limb[k]);
    return if_set;
}

INLINE void fe_swap(Mask mask, Element *a, Element *b) {
    const Element first = fe_select(mask, *b, *a);
    *b = fe_select(mask, *a, *b);
    *a = first;
}

// Any 256-bit number, cut into columns.
INLINE Sum sum_unpack(Number a) {
    Sum r;
    EACH(k, LIMBS) {
        Long column = (Long)(0ul);
        EACH(w, 8) {
            const int shift = 32 * w - LIMB_BITS * k;
            if (shift >= 0 && shift < 64) column |= zero_extend(a.word[w]) << shift;
            if (shift < 0 && shift > -32) column |= zero_extend(a.word[w] >> -shift);
        }
        r.column[k] = column_of(k == TOP ? column : column & LIMB_MASK);
    }
    return sum_checked(r, 1);
}

INLINE void make_digits(Long *parts) {
    EACH(k, TOP) {
        parts[k + 1] += column_value(column_floor(column_of(parts[k]), LIMB_BITS));
        parts[k] &= LIMB_MASK;
    }
}

// fe_pack and fe_unpack undo each other and keep any Montgomery factor. fe_pack gives the least residue.
SHARED Number fe_pack(Element a) {
    // The value then lies in [-modulus, modulus), so adding the modulus to a negative one is enough.
    Long digits[LIMBS];
    centred_parts(digits, a);
    make_digits(digits);
    const Long negative = sign_extend(mask_if(low_word(digits[TOP] >> 63)).bits);
    EACH(k, LIMBS) digits[k] += negative & (ulong)MODULUS[k];
    make_digits(digits);

    Number r = number_small(0);
    EACH(w, 8)
        EACH(k, LIMBS) {
            const int shift = 32 * w - LIMB_BITS * k;
            if (shift >= 0 && shift < 64) r.word[w] |= low_word(digits[k] >> shift);
            if (shift < 0 && shift > -32) r.word[w] |= low_word(digits[k]) << -shift;
        }
    return r;
}

SHARED Element fe_unpack(Number a) { return fe_carry(sum_unpack(a)); }

INLINE Word fe_is_zero(Element a) { return number_is_zero(fe_pack(a)); }

// Whole operations on Elements, for code outside the hot loops.
SHARED Element fe_times(Element a, Element b) { return fe_carry(fe_mul(a, b)); }

SHARED Element fe_combine(int m, Element a, int n, Element b) {
    Sum r = fe_widen(a);
    const Sum other = fe_widen(b);
    EACH(k, LIMBS) r.column[k] = column_add(column_times(r.column[k], m), column_times(other.column[k], n));
    return fe_carry(sum_checked(r, (m < 0 ? -m : m) + (n < 0 ? -n : n)));
}

INLINE Element fe_plus(Element a, Element b) { return fe_combine(1, a, 1, b); }
INLINE Element fe_minus(Element a, Element b) { return fe_combine(1, a, -1, b); }

// a^(2^squarings)
SHARED Element fe_square_times(Element a, int squarings) {
    ROLLED for (int i = 0; i < squarings; i++) a = fe_carry(fe_sqr(a));
    return a;
}

INLINE Element fe_square(Element a) { return fe_square_times(a, 1); }

#endif

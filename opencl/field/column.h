// Signed 64-bit sums, in which products and carries are gathered. Constant time.
//
// A column's value is bits - excess, modulo 2^64. The excess collects the constants that come with the terms, such as
// a double's exponent. It follows from the formula alone, so it costs nothing until the value is wanted, and is then
// taken off in one addition with whatever else that use has to add.
#ifndef CLHSM_FIELD_COLUMN_H
#define CLHSM_FIELD_COLUMN_H

#include "base/halves.h"

typedef struct {
    Long bits;
    ulong excess;
} Column;

TINY Column column_with_excess(Long bits, ulong excess) {
    const Column r = {bits, excess};
    return r;
}

TINY Column column_of(Long value) { return column_with_excess(value, 0); }
TINY Long column_plus(Column a, ulong offset) { return long_plus(a.bits, offset - a.excess); }
TINY Long column_value(Column a) { return column_plus(a, 0); }
TINY Column column_add(Column a, Column b) { return column_with_excess(a.bits + b.bits, a.excess + b.excess); }
TINY Column column_sub(Column a, Column b) { return column_with_excess(a.bits - b.bits, a.excess - b.excess); }

TINY Column column_times(Column a, long factor) {
    return column_with_excess(a.bits * (ulong)factor, a.excess * (ulong)factor);
}

// a + b * factor, for a constant factor.
TINY Column column_add_times(Column a, Column b, long factor) {
    return column_with_excess(long_add_times(a.bits, b.bits, (ulong)factor), a.excess + b.excess * (ulong)factor);
}

// These split a column as floor * 2^bits + rest. An offset and a logical shift are cheaper than an arithmetic one,
// which AVX2 lacks. The mask drops that offset, and it is added there too so that both share one sum.
TINY Column column_floor(Column a, uint bits) {
    return column_with_excess(long_above(column_plus(a, 1ul << 63), bits), 1ul << (63 - bits));
}

TINY Column column_rest(Column a, uint bits) { return column_of(long_below(column_plus(a, 1ul << 63), bits)); }

// And these as high * 2^bits + low, with low in [-2^(bits - 1), 2^(bits - 1)).
TINY Column column_high(Column a, uint bits) {
    a.excess -= 1ul << (bits - 1);
    return column_floor(a, bits);
}

TINY Column column_low(Column a, uint bits) {
    a.excess -= 1ul << (bits - 1);
    return column_with_excess(column_rest(a, bits).bits, 1ul << (bits - 1));
}

#endif

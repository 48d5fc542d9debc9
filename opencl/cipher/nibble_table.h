// A table of sixteen nibbles as a circuit. The compiler works the circuit out, and no lookup is left.
#ifndef CLHSM_CIPHER_NIBBLE_TABLE_H
#define CLHSM_CIPHER_NIBBLE_TABLE_H

#include "cipher/tower.h"

// The function of two bits whose value at i is bit i of `values`.
INLINE Word function_of_two(uint values, Gf4 x) {
    const uint v = values & 1 ? ~values & 15 : values & 15;
    const Word r = v == 2    ? x.low & ~x.high
                   : v == 4  ? x.high & ~x.low
                   : v == 6  ? x.high ^ x.low
                   : v == 8  ? x.high & x.low
                   : v == 10 ? x.low
                   : v == 12 ? x.high
                   : v == 14 ? x.high | x.low
                             : (Word)(0u);
    return values & 1 ? ~r : r;
}

// One bit of the entry, as a polynomial in the index's two high bits.
INLINE Word nibble_table_bit(ulong table, int bit, Gf16 x) {
    uint v = 0;
    EACH(entry, 16) v |= (uint)(table >> (60 - 4 * entry + bit) & 1) << entry;
    v ^= v << 4 & 0xf0f0u;
    v ^= v << 8;
    const Word without_top = function_of_two(v, x.low) ^ (x.high.low & function_of_two(v >> 4, x.low));
    return without_top ^
           (x.high.high & (function_of_two(v >> 8, x.low) ^ (x.high.low & function_of_two(v >> 12, x.low))));
}

// The table's hex digits are its entries, in the order that they are written.
INLINE Gf16 nibble_table(ulong table, Gf16 x) {
    return gf16(gf4(nibble_table_bit(table, 3, x), nibble_table_bit(table, 2, x)),
                gf4(nibble_table_bit(table, 1, x), nibble_table_bit(table, 0, x)));
}

#endif

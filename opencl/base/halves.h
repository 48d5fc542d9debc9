// 64-bit arithmetic with a constant operand. Constant time.
//
// A GPU has 32-bit registers. Given a long, its compiler works on both halves even where one cannot change, and makes
// three instructions of a multiply-add by a power of two. So with one lane these spell out what each half needs, which
// saves a tenth of a ladder's instructions. With more lanes they are the plain expressions.
#ifndef CLHSM_BASE_HALVES_H
#define CLHSM_BASE_HALVES_H

#include "base/platform.h"

#if LANES == 1 && !defined(NATIVE)
// The compiler would gather shifts and masks back into 64-bit operations, but it leaves vectors alone.
TINY Word upper(Long a) { return as_uint2(a).y; }
TINY Word lower(Long a) { return upper(a << 32); }
TINY Long joined(Word high, Word low) { return as_ulong((uint2)(low, high)); }
TINY Long add_above(Long a, Word b) { return joined(upper(a) + b, low_word(a)); }

TINY Long long_plus(Long a, ulong b) { return (uint)b == 0 ? add_above(a, (uint)(b >> 32)) : a + b; }
TINY Long long_above(Long a, uint bits) { return bits < 32 ? a >> bits : upper(a) >> (bits - 32); }

TINY Long long_below(Long a, uint bits) {
    return bits < 32 ? a & ((1ul << bits) - 1) : joined(upper(a) & ((1u << (bits - 32)) - 1u), low_word(a));
}

TINY Long long_with_top(Long a, uint top) { return joined(upper(a) | (top + UNKNOWN_ZERO), low_word(a)); }

TINY Long long_add_times(Long a, Long b, ulong factor) {
    const uint low = (uint)factor;
    const uint high = (uint)(factor >> 32);
    if (factor <= 2 || high == ~0u) return a + b * factor;
    if (low == 0) return add_above(a, lower(b) * (high + UNKNOWN_ZERO));
    return add_above(a + zero_extend(lower(b)) * low, upper(b) * low + lower(b) * high);
}
#else
TINY Word upper(Long a) { return low_word(a >> 32); }
TINY Word lower(Long a) { return low_word(a); }
TINY Long long_plus(Long a, ulong b) { return a + b; }
TINY Long long_above(Long a, uint bits) { return a >> bits; }
TINY Long long_below(Long a, uint bits) { return a & ((1ul << bits) - 1); }
TINY Long long_with_top(Long a, uint top) { return a | (ulong)top << 32; }
TINY Long long_add_times(Long a, Long b, ulong factor) { return a + b * factor; }
#endif

#endif

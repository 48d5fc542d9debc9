// Multiplies each item's ephemeral key by the private key, leaving a fraction. The variant is its place in the item.
#include "base/stage.h"
#include "curve/x25519.h"

#if CAN_SPREAD
#include "curve/x25519_spread.h"
#endif

#define REGISTER_BUDGET 255
#define SPREADS 1

STAGE(x25519_agree) {
    Number u = number_reverse_bytes(bytes_number(chunk_input(chunk, 0), chunk.variant));
    u.word[7] &= 0x7fffffffu; // RFC 7748 section 5

    Element x;
    Element z;
#if CAN_SPREAD
    if (chunk_is_spread(chunk))
        x25519_multiply_spread(team_start(chunk), &x, &z, chunk.key, fe_from_number(u));
    else
#endif
        x25519_multiply(&x, &z, chunk.key, fe_from_number(u));
    if (!chunk.stores) return;
    chunk_begin(chunk);
    *scratch_word(chunk, ROW_POINT_FORMAT) = (Word)(0u);
    scratch_store(chunk, ROW_QUOTIENT, fe_pack(x));
    scratch_store(chunk, ROW_DENOMINATOR, fe_pack(z));
}

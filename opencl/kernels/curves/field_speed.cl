// A fixed amount of field arithmetic. The host times it to choose between forms and between devices.
#include "base/stage.h"
#include "field/f25519.h"

#define READS_NO_SECRET 1

STAGE(field_speed) {
    Number seed;
    EACH(k, 8) seed.word[k] = (Word)((chunk.group + k) * 0x9e3779b9u);
    scratch_store(chunk, ROW_X, fe_pack(fe_square_times(fe_unpack(seed), 1000)));
}

// ECDSA on a digest: e is its leftmost 256 bits, or the whole of a shorter one.
#include "curve/ecdsa.h"

#define READS_NO_SECRET 1

STAGE(ecdsa_digest) {
    const Bytes digest = chunk_input(chunk, COLUMN_DATA);
    Number e;
    EACH(k, 8) {
        WordLanes words;
        ROLLED for (int lane = 0; lane < LANES; lane++) {
            global const uchar *bytes = digest.base + digest.offset.lane[lane];
            const int end = (digest.size.lane[lane] < 32 ? (int)digest.size.lane[lane] : 32) - 4 * k;
            uint word = 0;
            EACH(i, 4)
                if (end - i > 0) word |= (uint)bytes[end - i - 1] << 8 * i;
            words.lane[lane] = word;
        }
        e.word[k] = words.all;
    }
    ecdsa_begin(chunk, e);
}

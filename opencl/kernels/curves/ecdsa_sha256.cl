// ECDSA on a message: e is its SHA-256.
#include "curve/ecdsa.h"
#include "hash/sha256.h"

#define READS_NO_SECRET 1

STAGE(ecdsa_sha256) {
    const Sha256 digest = sha256_finish(sha256_start(), 0, chunk_input(chunk, COLUMN_DATA));
    Number e;
    EACH(k, 8) e.word[k] = digest.word[7 - k];
    ecdsa_begin(chunk, e);
}

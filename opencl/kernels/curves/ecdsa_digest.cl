// Verifying ECDSA on a digest.
#include "curve/ecdsa.h"
#include "curve/ecdsa_data.h"

#define READS_NO_SECRET 1

STAGE(ecdsa_digest) { ecdsa_begin(chunk, number_of_digest(chunk_input(chunk, COLUMN_DATA))); }

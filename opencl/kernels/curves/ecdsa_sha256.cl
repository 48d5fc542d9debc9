// Verifying ECDSA on a message, with SHA-256.
#include "curve/ecdsa.h"
#include "curve/ecdsa_data.h"

#define READS_NO_SECRET 1

STAGE(ecdsa_sha256) { ecdsa_begin(chunk, number_of_message(chunk_input(chunk, COLUMN_DATA))); }

/* A subscriber whose keys are wrapped. */
#pragma once

#include "clhsm/arpf.h"

#include <stdbool.h>

typedef struct {
    clhsm_arpf_key key;
    clhsm_arpf_key operator_key;
    char storage_key[CLHSM_ARPF_MAX_NAME + 2]; /* a name that is too long stays so, and is refused */
    char algorithm[CLHSM_ARPF_MAX_NAME + 2];
} Record;

/* From its fields' text, any of which may be NULL. False if the key is not a wrapped one. */
bool read_record(Record* record, const char* key, const char* operator_key, const char* storage_key,
                 const char* algorithm);

/* With a terminator. */
void write_hex(char* text, const uint8_t* bytes, size_t size);

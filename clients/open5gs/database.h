/* Open5GS reads only the first 16 bytes of a key from its database. This sees the whole of the document. */
#pragma once

#include "record.h"

/* The start of Open5GS's ogs_dbi_auth_info_t. */
typedef struct {
    uint8_t k[16];
    uint8_t use_opc;
    uint8_t opc[16];
    uint8_t op[16];
    uint8_t amf[2];
    uint8_t rand[16];
} AuthInfo;

typedef struct {
    Record record;
    const AuthInfo* info; /* the daemon's own, which lasts until it has answered */
} Subscriber;

/* The last that this thread has read, or NULL if its keys are not wrapped. */
const Subscriber* wrapped_subscriber(void);

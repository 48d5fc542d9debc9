/* The subscription identifier de-concealing function (TS 33.501 section 6.12.5) over any PKCS#11 module.
 * docs/reference/sidf.md is its manual. Build with `pkg-config --cflags --libs clhsm-sidf`.
 *
 * A function that takes `text` and `room` writes a string there: its result, or one line that says what to check.
 * That line never holds a SUPI, a key or a PIN. The library prints nothing.
 */
#ifndef CLHSM_SIDF_H
#define CLHSM_SIDF_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CLHSM_SIDF_MAX_SUCI 16384 /* bytes, in any form */
#define CLHSM_SIDF_MAX_TEXT 4608  /* room for any SUPI, with its terminator */
#define CLHSM_SIDF_MAX_BATCH 1048576

/* A later release may add to these. */
typedef enum clhsm_sidf_status {
    CLHSM_SIDF_OK = 0,
    /* The SUCI is refused. */
    CLHSM_SIDF_MALFORMED = 1,
    CLHSM_SIDF_UNKNOWN_SCHEME = 2,
    CLHSM_SIDF_UNKNOWN_KEY = 3,
    CLHSM_SIDF_OTHER_PROFILE = 4, /* the key with that id is for the other profile */
    CLHSM_SIDF_FORBIDDEN_KEY = 5, /* its attributes or dates do not allow this use */
    CLHSM_SIDF_BAD_POINT = 6,
    CLHSM_SIDF_BAD_MAC = 7,
    CLHSM_SIDF_BAD_IDENTITY = 8,  /* what it holds is no MSIN or user name */
    CLHSM_SIDF_AMBIGUOUS_MNC = 9, /* an NAI's realm allows two SUPIs, and the URI has no x-mnc-digits */
    /* The fault is not the SUCI's. */
    CLHSM_SIDF_UNAVAILABLE = 100, /* the module or its token failed; a later call tries again */
    CLHSM_SIDF_PIN_REFUSED = 101, /* that PIN is not tried again, so that it cannot lock the token */
    CLHSM_SIDF_BAD_CALL = 102,    /* a null pointer, a bad URI, too little room, or a full batch */
    CLHSM_SIDF_NO_MEMORY = 103
} clhsm_sidf_status;

/* Whether the fault lies with the token or its settings, so that the same SUCI may work later. A core must then answer
 * with a status of 5xx. After 403 or 404 its AMF may tell the phone that its SIM is invalid. */
int clhsm_sidf_is_temporary(clhsm_sidf_status status);

typedef enum clhsm_sidf_form {
    CLHSM_SIDF_TEXT = 0,           /* suci-0-... (TS 29.503), or an NAI such as type1.rid... (TS 23.003) */
    CLHSM_SIDF_MOBILE_IDENTITY = 1 /* the contents of a 5GS mobile identity (TS 24.501), after its length */
} clhsm_sidf_form;

/* Any number of threads may use one of these at once. */
typedef struct clhsm_sidf clhsm_sidf;

/* Reads a PKCS#11 URI (RFC 7512), and does not yet touch the token. With a NULL `pin`, the PIN comes from the URI's
 * pin-source or pin-value, or else from CLHSM_PIN. */
clhsm_sidf_status clhsm_sidf_new(const char* uri, const char* pin, size_t pin_size, clhsm_sidf** made, char* text,
                                 size_t room);
/* No other call on it may be running. NULL is allowed. */
void clhsm_sidf_free(clhsm_sidf* sidf);

/* Logs in now, which the first SUCI would otherwise do. The result names the route: batch, ecies or ecdh. */
clhsm_sidf_status clhsm_sidf_connect(clhsm_sidf* sidf, char* text, size_t room);

/* Waits until the module's GPUs are ready for the keys that are stored. Other threads are served meanwhile. */
clhsm_sidf_status clhsm_sidf_warm_up(clhsm_sidf* sidf, char* text, size_t room);

/* The result is the SUPI, as imsi-001011234567891 or nai-user@realm. */
clhsm_sidf_status clhsm_sidf_deconceal(clhsm_sidf* sidf, clhsm_sidf_form form, const void* suci, size_t size,
                                       char* text, size_t room);

/* SUCIs of any forms, schemes and keys, and their answers. One thread at a time may use a batch. */
typedef struct clhsm_sidf_batch clhsm_sidf_batch;

/* It must be freed before `sidf` is. NULL if that is NULL, or there is no memory. */
clhsm_sidf_batch* clhsm_sidf_batch_new(clhsm_sidf* sidf);
void clhsm_sidf_batch_free(clhsm_sidf_batch* batch);
/* Empties it, and keeps its memory for the next use. */
void clhsm_sidf_batch_clear(clhsm_sidf_batch* batch);

/* Copies a SUCI in. Items are numbered from 0. A malformed one is an item too, and its answer says so. */
clhsm_sidf_status clhsm_sidf_batch_add(clhsm_sidf_batch* batch, clhsm_sidf_form form, const void* suci, size_t size);

/* CLHSM_SIDF_OK means that the token did its part, NOT that every item is good. After any other status, the items
 * that are left have that status, and running the batch again tries those again. */
clhsm_sidf_status clhsm_sidf_batch_run(clhsm_sidf_batch* batch, char* text, size_t room);

/* An item's status. `text` receives its SUPI or its reason: a string that lasts until the batch next changes.
 * `text` and `size` may be NULL. */
clhsm_sidf_status clhsm_sidf_batch_answer(const clhsm_sidf_batch* batch, size_t item, const char** text, size_t* size);

#ifdef __cplusplus
}
#endif

#endif

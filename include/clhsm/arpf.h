/* The authentication credential repository and processing function (TS 33.501 section 6.1.3) over PKCS#11: vectors from
 * subscriber keys that stay wrapped. docs/reference/arpf.md is its manual. Build with
 * `pkg-config --cflags --libs clhsm-arpf`.
 *
 * A function that takes `text` and `room` writes a string there: its result, or one line that says what to check.
 * That line never holds a key or a PIN. The library prints nothing.
 */
#ifndef CLHSM_ARPF_H
#define CLHSM_ARPF_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CLHSM_ARPF_MAX_NAME 64 /* bytes, of a key's label or an algorithm */
#define CLHSM_ARPF_MAX_BATCH 1048576

/* A later release may add to these. */
typedef enum clhsm_arpf_status {
    CLHSM_ARPF_OK = 0,
    /* The request is refused. */
    CLHSM_ARPF_BAD_AUTS = 1,    /* the SIM did not make it, or not for this RAND */
    CLHSM_ARPF_BAD_NETWORK = 2, /* its name or PLMN id has a wrong length */
    /* The fault is the home network's, so a core must answer with a status of 5xx. */
    CLHSM_ARPF_BAD_RECORD = 50, /* a key does not unwrap, or the algorithm is unknown */
    CLHSM_ARPF_UNKNOWN_KEY = 51,
    CLHSM_ARPF_FORBIDDEN_KEY = 52, /* its attributes or dates do not allow this use, or the token lacks the mechanism */
    CLHSM_ARPF_UNAVAILABLE = 100,  /* the module or its token failed; a later call tries again */
    CLHSM_ARPF_PIN_REFUSED = 101,  /* that PIN is not tried again, so that it cannot lock the token */
    CLHSM_ARPF_BAD_CALL = 102,     /* a null pointer, a bad URI, or too many items */
    CLHSM_ARPF_NO_MEMORY = 103
} clhsm_arpf_status;

/* Any number of threads may use one of these at once. */
typedef struct clhsm_arpf clhsm_arpf;

/* Reads a PKCS#11 URI (RFC 7512), and does not yet touch the token. With a NULL `pin`, the PIN comes from the URI's
 * pin-source or pin-value, or else from CLHSM_PIN. */
clhsm_arpf_status clhsm_arpf_new(const char* uri, const char* pin, size_t pin_size, clhsm_arpf** made, char* text,
                                 size_t room);
/* No other call on it may be running. NULL is allowed. */
void clhsm_arpf_free(clhsm_arpf* arpf);

/* Logs in now, which the first request would otherwise do. The result names the route: batch or luna. */
clhsm_arpf_status clhsm_arpf_connect(clhsm_arpf* arpf, char* text, size_t room);

/* A key of 16 or 32 bytes, which takes 8 more when it is wrapped. */
typedef struct clhsm_arpf_key {
    uint32_t size;
    uint8_t bytes[40];
} clhsm_arpf_key;

typedef enum clhsm_arpf_kind {
    CLHSM_ARPF_5G_AKA = 0,
    CLHSM_ARPF_EAP_AKA_PRIME = 1,
    CLHSM_ARPF_EPS = 2,
    CLHSM_ARPF_UMTS = 3, /* for IMS and EAP-AKA too */
    CLHSM_ARPF_RESYNC = 4
} clhsm_arpf_kind;

/* What the requests of one call share. */
typedef struct clhsm_arpf_context {
    clhsm_arpf_kind kind;
    const char* storage_key; /* its label, which is TS 29.505's protectionParameterId */
    const char* algorithm;   /* TS 29.505's algorithmId, such as "tuak,res=4"; NULL or "" for Milenage with OPc */
    const void* network;     /* the serving network's name or, for EPS, its PLMN id; the last two kinds have none */
    size_t network_size;
    int has_rand; /* the requests bring their RAND, which is only for tests unless they resynchronise */
} clhsm_arpf_context;

typedef struct clhsm_arpf_request {
    clhsm_arpf_key key;          /* encPermanentKey */
    clhsm_arpf_key operator_key; /* encOpcKey, or encTopcKey */
    uint8_t sqn[6];
    uint8_t amf[2];
    uint8_t rand[16];
    uint8_t auts[14]; /* to resynchronise, which needs no SQN or AMF */
} clhsm_arpf_request;

/* All is zero that its kind does not give, or if it has failed. */
typedef struct clhsm_arpf_answer {
    uint8_t rand[16];
    uint8_t autn[16];
    uint8_t key[32];  /* K_AUSF, CK' and IK', K_ASME, or CK and IK */
    uint8_t xres[16]; /* XRES* in 5G-AKA */
    uint32_t xres_size;
    clhsm_arpf_status status;
    uint8_t sqn[6]; /* the highest that the SIM has accepted, from its AUTS */
} clhsm_arpf_answer;

/* Gives each request its answer. Returns the status of the first that has failed, with its reason. */
clhsm_arpf_status clhsm_arpf_answer_all(clhsm_arpf* arpf, const clhsm_arpf_context* context,
                                        const clhsm_arpf_request* requests, clhsm_arpf_answer* answers, size_t count,
                                        char* text, size_t room);

typedef enum clhsm_arpf_mode { CLHSM_ARPF_ECB, CLHSM_ARPF_CBC, CLHSM_ARPF_KW, CLHSM_ARPF_KWP } clhsm_arpf_mode;

/* How keys arrive: under a transport key of AES or triple DES, or under another storage key with CLHSM_ARPF_KWP. */
typedef struct clhsm_arpf_source {
    const char* key; /* its label */
    clhsm_arpf_mode mode;
    uint8_t iv[16]; /* CBC's; triple DES takes the first 8 bytes */
} clhsm_arpf_source;

/* Wraps keys under a storage key, inside the token. With a NULL `source`, they are given in the clear. One that has a
 * wrong length or does not unwrap gets a size of zero, and the result is then CLHSM_ARPF_BAD_RECORD. The two arrays
 * must not overlap. */
clhsm_arpf_status clhsm_arpf_wrap(clhsm_arpf* arpf, const char* storage_key, const clhsm_arpf_source* source,
                                  const clhsm_arpf_key* given, clhsm_arpf_key* wrapped, size_t count, char* text,
                                  size_t room);

#ifdef __cplusplus
}
#endif

#endif

/* Verifying and signing IEEE 1609.2 and ETSI TS 103 097 messages over any PKCS#11 module.
 * docs/reference/rsu.md is its manual. Build with `pkg-config --cflags --libs clhsm-rsu`.
 *
 * A function that takes `text` and `room` writes one line there if it fails. `text` may be NULL. The library prints
 * nothing. Times are microseconds since 1970 in UTC, as CLOCK_REALTIME counts them.
 *
 * A structure with a `size` may come from another release. A field that this one lacks must be zero.
 */
#ifndef CLHSM_RSU_H
#define CLHSM_RSU_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CLHSM_RSU_MAX_MESSAGE 65536 /* bytes, with any headers */
#define CLHSM_RSU_MAX_CERTIFICATE 4096
#define CLHSM_RSU_SIGNING_OVERHEAD 4352 /* that a signed message can have beyond its payload */

typedef enum clhsm_rsu_status {
    CLHSM_RSU_OK = 0,
    CLHSM_RSU_REFUSED = 1,       /* a certificate, list, file or key is not fit for that */
    CLHSM_RSU_BUSY = 2,          /* a stream's queue is full */
    CLHSM_RSU_UNAVAILABLE = 100, /* the module or its token failed; a later call tries again */
    CLHSM_RSU_PIN_REFUSED = 101, /* that PIN is not tried again, so that it cannot lock the token */
    CLHSM_RSU_BAD_CALL = 102,
    CLHSM_RSU_NO_MEMORY = 103
} clhsm_rsu_status;

/* A later release may add to these. Only CLHSM_RSU_VALID is good, and it is not zero. */
typedef enum clhsm_rsu_verdict {
    CLHSM_RSU_UNCHECKED = 0, /* the call failed */
    CLHSM_RSU_VALID = 1,
    CLHSM_RSU_BAD_SIGNATURE = 2,
    CLHSM_RSU_UNKNOWN_SIGNER = 3,
    CLHSM_RSU_UNTRUSTED = 4,
    CLHSM_RSU_EXPIRED = 5,
    CLHSM_RSU_NOT_PERMITTED = 6,
    CLHSM_RSU_REVOKED = 7,
    CLHSM_RSU_MALFORMED = 8,
    CLHSM_RSU_OTHER_TRAFFIC = 9, /* a frame that has neither GeoNetworking nor WSMP in it */
    CLHSM_RSU_REPLAYED = 10,
    CLHSM_RSU_OUT_OF_REGION = 11,
    CLHSM_RSU_UNDECIDED = 12,   /* a border is lacking, or the location is not known */
    CLHSM_RSU_OVERDUE = 13,     /* a list on which its chain depends should have been renewed */
    CLHSM_RSU_CERTIFICATES = 14 /* no message, but an answer with authorities' certificates, which are now known */
} clhsm_rsu_verdict;

/* What comes before the message. Those of a link layer have pcap's numbers, plus 1000. */
typedef enum clhsm_rsu_framing {
    CLHSM_RSU_ANY_HEADER = 0, /* nothing, GeoNetworking, WSMP or a broadcast Ethernet frame, by its first bytes */
    CLHSM_RSU_BARE = 1,
    CLHSM_RSU_GEONETWORKING = 2,
    CLHSM_RSU_WSMP = 3,
    CLHSM_RSU_ETHERNET = 1001,
    CLHSM_RSU_IEEE802_11 = 1105,
    CLHSM_RSU_LINUX_COOKED = 1113,
    CLHSM_RSU_RADIOTAP = 1127,
    CLHSM_RSU_LINUX_COOKED_2 = 1276
} clhsm_rsu_framing;

typedef struct clhsm_rsu_message {
    const void* data;
    size_t size;
    int64_t time; /* when it came; 0 for now */
    clhsm_rsu_framing framing;
} clhsm_rsu_message;

/* Unless the message is valid, all that follows `detail` is only what it claims, or zero. A later release only adds
 * to the end. */
typedef struct clhsm_rsu_result {
    clhsm_rsu_verdict verdict;
    uint32_t psid;
    const char* detail;      /* the check that failed, in words that last; empty if none did */
    const uint8_t* payload;  /* within the message, and NULL unless that is valid and has one */
    uint32_t payload_size;   /* of the unsecured data or, if `is_nested`, of a whole Ieee1609Dot2Data */
    uint16_t is_nested;      /* the payload is itself signed or encrypted, and has not been checked */
    uint16_t ssp_size;       /* of the signer's service-specific permissions for the PSID */
    int64_t generation_time; /* 0 if it has none */
    uint8_t signer[8];       /* HashedId8 */
    uint8_t ssp[32];         /* as much of them as fits */
    const char* list;        /* the one that revoked it or is overdue, in words that last; else NULL */
    uint8_t certificate[8];  /* the HashedId8 of the one that is missing or at fault; else zero */
    uint8_t is_wanted;       /* that one is missing, so ask for it */
    uint8_t needs_location;  /* its signer has a region, and it no location: see clhsm_rsu_check_location */
    uint8_t assurance_level; /* the signer's SubjectAssurance, or zero */
} clhsm_rsu_result;

/* Zero is each field's default. A later release only adds to the end. */
typedef struct clhsm_rsu_options {
    size_t size;     /* sizeof(clhsm_rsu_options) */
    const char* uri; /* RFC 7512; the default is clhsm, which needs a partition only to sign */
    const char* pin; /* else from the URI or CLHSM_PIN */
    size_t pin_size;
    size_t max_signers;  /* 65,536 */
    uint64_t max_age_us; /* replaces both limits of every service's profile */
    int signature_only;  /* no chain, no clock and no check for replays */
    uint64_t grace_us;   /* how long a list may be overdue; UINT64_MAX for no limit */
} clhsm_rsu_options;

/* Any number of threads may use one of these at once. Calls that verify take turns. */
typedef struct clhsm_rsu clhsm_rsu;

/* Loads the module. `options` may be NULL. */
clhsm_rsu_status clhsm_rsu_new(const clhsm_rsu_options* options, clhsm_rsu** made, char* text, size_t room);
/* After its streams and identities. NULL is allowed. */
void clhsm_rsu_free(clhsm_rsu* rsu);

/* Lists and chain files may come in the first three, and must lead to an anchor. */
typedef enum clhsm_rsu_role {
    CLHSM_RSU_ANCHORS = 1,     /* certificates to trust as they are; of a folder's, only the self-signed ones */
    CLHSM_RSU_AUTHORITIES = 2, /* certificates that must lead to an anchor */
    CLHSM_RSU_REVOCATIONS = 3, /* CRLs, or a HashedId8 or HashedId10 in hex on each line */
    CLHSM_RSU_BORDERS = 4      /* GeoJSON, for identified regions */
} clhsm_rsu_role;

typedef struct clhsm_rsu_source {
    clhsm_rsu_role role;
    const char* name; /* the path of a file or a folder or, with `data`, what messages are to call it */
    const void* data; /* in COER, hex or base64; NULL to read `name` */
    size_t size;
} clhsm_rsu_source;

/* Adds to what is trusted and revoked: all of the sources, in any order, or none. Messages flow meanwhile, and none is
 * verified under the old state once this has returned. On success, the text names anything that was passed over. */
clhsm_rsu_status clhsm_rsu_load(clhsm_rsu* rsu, const clhsm_rsu_source* sources, size_t count, char* text, size_t room);
/* The same, in place of all that was loaded before. CRLs stay until newer ones come, and no list is replaced by an
 * older one. */
clhsm_rsu_status clhsm_rsu_reload(clhsm_rsu* rsu, const clhsm_rsu_source* sources, size_t count, char* text,
                                  size_t room);

/* Loads one source of anchors: certificates that lie end to end, or a list. */
clhsm_rsu_status clhsm_rsu_trust(clhsm_rsu* rsu, const void* certificates, size_t size, char* text, size_t room);
/* The same for authorities that no message carries. */
clhsm_rsu_status clhsm_rsu_add_authorities(clhsm_rsu* rsu, const void* certificates, size_t size, char* text,
                                           size_t room);
/* Revokes a certificate and all beneath it, by its HashedId8 or HashedId10. This outlasts a reload. */
clhsm_rsu_status clhsm_rsu_revoke(clhsm_rsu* rsu, const void* id, size_t size);

/* Where the unit is. Zero is each field's default. A later release only adds to the end. */
typedef struct clhsm_rsu_place {
    size_t size;             /* sizeof(clhsm_rsu_place) */
    int32_t latitude;        /* in tenths of a microdegree */
    int32_t longitude;       /* the same */
    uint32_t max_distance_m; /* of a message's location; none */
    uint16_t country;        /* the UN M49 number of the one in which all within that distance lies; none */
    uint16_t region;         /* the same, for a part of it */
    uint16_t subregion;
} clhsm_rsu_place;

/* NULL forgets it. */
clhsm_rsu_status clhsm_rsu_set_place(clhsm_rsu* rsu, const clhsm_rsu_place* place, char* text, size_t room);
/* Judges a location from a valid message's payload, as if its header had it. `signer` is from its result. */
clhsm_rsu_verdict clhsm_rsu_check_location(clhsm_rsu* rsu, const uint8_t* signer, int32_t latitude, int32_t longitude);

/* The profiles of ETSI TS 103 097, which say what a message and its certificate must have and may not. */
#define CLHSM_RSU_ANY_FORM 0
#define CLHSM_RSU_ETSI_FORM 1
#define CLHSM_RSU_CAM_FORM 2
#define CLHSM_RSU_DENM_FORM 3

/* One service's rules on age, repeats and form. docs/reference/rsu.md lists the defaults. A later release only adds to
 * the end. */
typedef struct clhsm_rsu_profile {
    size_t size;           /* sizeof(clhsm_rsu_profile) */
    uint64_t max_age_us;   /* UINT64_MAX for no limit */
    uint64_t max_ahead_us; /* of the clock */
    int allows_undated;    /* a message may lack a generation time */
    int until_expiry;      /* a message that has an expiry time is neither too old nor a replay before that */
    int allows_repeats;    /* no message is a replay */
    uint64_t form;
} clhsm_rsu_profile;

/* In place of a PSID: all those that have no profile of their own. */
#define CLHSM_RSU_OTHER_PSIDS 0xffffffffU

/* To change one rule, get the profile and set it again. The caller fills in `size` for both. */
clhsm_rsu_status clhsm_rsu_get_profile(clhsm_rsu* rsu, uint32_t psid, clhsm_rsu_profile* profile);
clhsm_rsu_status clhsm_rsu_set_profile(clhsm_rsu* rsu, uint32_t psid, const clhsm_rsu_profile* profile);

/* Waits until the module's GPUs are ready. Nothing needs this. The text then names what would verify `count`. */
clhsm_rsu_status clhsm_rsu_warm_up(clhsm_rsu* rsu, size_t count, char* text, size_t room);

/* Gives each message the verdict that it would get if they came one by one, in this order. CLHSM_RSU_OK means that
 * all have a verdict, NOT that all are valid. Each result has `result_size` bytes. */
clhsm_rsu_status clhsm_rsu_verify_sized(clhsm_rsu* rsu, const clhsm_rsu_message* messages, size_t count, void* results,
                                        size_t result_size, char* text, size_t room);
/* The same, with the size that a result has in this header. The library's own function of this name serves programs
 * that were built for its first release, and gives results as that had them. */
#define clhsm_rsu_verify clhsm_rsu_verify_inline
static inline clhsm_rsu_status clhsm_rsu_verify(clhsm_rsu* rsu, const clhsm_rsu_message* messages, size_t count,
                                                clhsm_rsu_result* results, char* text, size_t room) {
    return clhsm_rsu_verify_sized(rsu, messages, count, results, sizeof *results, text, room);
}

/* "valid", "bad signature", "unknown signer" and so on. */
const char* clhsm_rsu_verdict_name(clhsm_rsu_verdict verdict);

/* Gathers messages that come one at a time, and verifies them on a thread of its own. */
typedef struct clhsm_rsu_stream clhsm_rsu_stream;
/* Called on that thread, once for each message and in their order. The result and its payload last until it returns. */
typedef void clhsm_rsu_callback(void* context, void* tag, const clhsm_rsu_result* result);

/* A message waits at most `max_wait_us` for company; 0 is 2 ms. NULL if there is no memory or thread. */
clhsm_rsu_stream* clhsm_rsu_stream_new(clhsm_rsu* rsu, uint32_t max_wait_us, clhsm_rsu_callback* callback,
                                       void* context);
/* Copies the message and returns at once. CLHSM_RSU_BUSY while 65,536 messages or 32 MiB are waiting. */
clhsm_rsu_status clhsm_rsu_stream_push(clhsm_rsu_stream* stream, const clhsm_rsu_message* message, void* tag);
/* Finishes the messages that are waiting. Not from the callback. */
void clhsm_rsu_stream_free(clhsm_rsu_stream* stream);

/* What a PKI has sent the unit, and the CKA_LABELs of the keys that the request was made with. Zero is each field's
 * default. A later release only adds to the end. */
typedef struct clhsm_rsu_response {
    size_t size;      /* sizeof(clhsm_rsu_response) */
    const void* data; /* a certificate response, or a certificate and then any private key reconstruction value */
    size_t data_size;
    const char* key;            /* the private key that was to be certified, or its caterpillar key */
    const char* expansion_key;  /* the AES key of its butterfly expansion; none */
    const char* encryption_key; /* the same two for opening the response; those above */
    const char* encryption_expansion_key;
    uint32_t period; /* i and j of the expansion */
    uint32_t index;
} clhsm_rsu_response;

/* Opens the response and works out the private key within the token. Stores it there, and the certificate under
 * `label`. The certificate must lead to an anchor. Doing it again changes nothing. `id` gets the HashedId8, or is NULL.
 */
clhsm_rsu_status clhsm_rsu_install(clhsm_rsu* rsu, const char* label, const clhsm_rsu_response* response, uint8_t* id,
                                   char* text, size_t room);

/* The unit's own certificate, and its private key in the token. Any number of threads may use one at once. */
typedef struct clhsm_rsu_identity clhsm_rsu_identity;

/* Logs in, and checks that the key with this CKA_LABEL is the certificate's. An implicit certificate's issuer must be
 * known. */
clhsm_rsu_status clhsm_rsu_identity_new(clhsm_rsu* rsu, const void* certificate, size_t size, const char* key_label,
                                        clhsm_rsu_identity** made, char* text, size_t room);
/* For the certificates that clhsm_rsu_install has stored under this label. Each message is signed with one that is
 * valid at its time and has its PSID: the one that starts last. */
clhsm_rsu_status clhsm_rsu_identity_open(clhsm_rsu* rsu, const char* label, clhsm_rsu_identity** made, char* text,
                                         size_t room);
void clhsm_rsu_identity_free(clhsm_rsu_identity* identity);

/* Zero is each field's default. A later release only adds to the end. */
typedef struct clhsm_rsu_signing {
    size_t size; /* sizeof(clhsm_rsu_signing) */
    const void* payload;
    size_t payload_size;
    uint32_t psid;
    int with_certificate; /* else its digest names the signer */
    int64_t time;         /* now */
    int64_t expiry_time;  /* none */
    int has_location;
    int32_t latitude;      /* in tenths of a microdegree */
    int32_t longitude;     /* the same */
    uint16_t elevation;    /* as the standard encodes it */
    const uint8_t* wanted; /* HashedId8s of certificates to ask for, end to end; only ETSI's form takes several */
    size_t wanted_count;   /* up to 8 */
} clhsm_rsu_signing;

/* Writes a bare Ieee1609Dot2Data. `size` gives the room in `message`, and receives the length. */
clhsm_rsu_status clhsm_rsu_sign(clhsm_rsu_identity* identity, const clhsm_rsu_signing* signing, void* message,
                                size_t* size, char* text, size_t room);

#ifdef __cplusplus
}
#endif

#endif

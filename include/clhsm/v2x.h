/* Mechanisms for a V2X unit's own keys (IEEE 1609.2 and 1609.2.1). docs/reference/mechanisms.md is their manual.
 * Both take an EC private key on a curve of 256 bits. */
#ifndef CLHSM_V2X_H
#define CLHSM_V2X_H

#include "cryptoki.h"

/* A CKA_CERTIFICATE_TYPE, whose CKA_VALUE is in COER. */
#define CKC_CLHSM_IEEE1609 0x80434C01UL

/* Butterfly key expansion, from a caterpillar key to the cocoon key for one certificate. */
typedef struct CLHSM_BUTTERFLY {
    CK_OBJECT_HANDLE hExpansionKey; /* AES-128, with CKA_DERIVE; 0 to use the private key as it is */
    CK_ULONG ulPeriod;              /* i */
    CK_ULONG ulIndex;               /* j */
    CK_ULONG ulForEncryption;       /* 1 for the expansion of an encryption key, 0 for that of a signing key */
} CLHSM_BUTTERFLY;

/* Decrypts IEEE 1609.2's EncryptedData with the cocoon key: ECIES gives a key for AES-CCM. The data is the compressed
 * point v, then c, t, the nonce and the ciphertext. */
#define CKM_CLHSM_V2X_DECRYPT 0x80434C60UL

typedef struct CLHSM_V2X_DECRYPT_PARAMS {
    CLHSM_BUTTERFLY butterfly;
    CK_BYTE recipientHash[32]; /* P1: the SHA-256 of the recipient's certificate, or of nothing for a bare key */
} CLHSM_V2X_DECRYPT_PARAMS;

/* Derives the private key factor * cocoon + addend. It can only sign with ECDSA, and never leaves the token. */
#define CKM_CLHSM_V2X_DERIVE 0x80434C61UL

typedef struct CLHSM_V2X_DERIVE_PARAMS {
    CLHSM_BUTTERFLY butterfly;
    CK_BYTE factor[32];    /* an implicit certificate's e, or 1; big-endian */
    CK_BYTE addend[32];    /* the private key reconstruction value */
    CK_BYTE publicKey[33]; /* the certificate's, compressed; any other result is refused */
} CLHSM_V2X_DERIVE_PARAMS;

#endif

/* The vendor definitions of a Thales Luna that clhsm implements, under Luna's own names. */
#ifndef CLHSM_LUNA_H
#define CLHSM_LUNA_H

#ifndef CKR_OK /* any PKCS#11 header will do */
#include "cryptoki.h"
#endif

#ifndef CKR_ECC_POINT_INVALID
#define CKR_ECC_POINT_INVALID 0x8000002FUL
#endif

#ifndef CKM_ECIES
#define CKM_ECIES 0x80000A00UL

/* dhPrimitive. Both curves give the same secret either way. */
#define CKDHP_STANDARD 1UL
#define CKDHP_ECDH1_COFACTOR 1UL
#define CKDHP_ECDH1 3UL

/* encScheme */
#define CKES_AES_CTR 6UL

/* macScheme */
#define CKMS_HMAC_SHA1 1UL
#define CKMS_HMAC_SHA224 3UL
#define CKMS_HMAC_SHA256 5UL
#define CKMS_HMAC_SHA384 7UL
#define CKMS_HMAC_SHA512 9UL

typedef struct CK_ECIES_PARAMS {
    CK_ULONG dhPrimitive;
    CK_ULONG kdf; /* CKD_SHA1_KDF, or CKD_SHA224_KDF to CKD_SHA512_KDF */
    CK_ULONG ulSharedDataLen1;
    CK_BYTE* pSharedData1; /* the KDF's shared info: for a SUCI, its ephemeral public key */
    CK_ULONG encScheme;
    CK_ULONG ulEncKeyLenInBits;
    CK_ULONG macScheme;
    CK_ULONG ulMacKeyLenInBits;
    CK_ULONG ulMacLenInBits;
    CK_ULONG ulSharedDataLen2;
    CK_BYTE* pSharedData2; /* follows the ciphertext under the MAC */
} CK_ECIES_PARAMS;

typedef struct CK_ECIES_PARAMS_EXT {
    CK_ECIES_PARAMS eciesParams;
    void* pEncSchemeMechanismParameter; /* CK_AES_CTR_PARAMS, or NULL for a counter block from the KDF */
    CK_ULONG ulEncSchemeMechanismParameterLen;
} CK_ECIES_PARAMS_EXT;
#endif

#endif

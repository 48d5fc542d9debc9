/* clhsm's mechanisms for subscribers' keys: whole authentication vectors, and bringing keys under a storage key.
 * docs/reference/mechanisms.md describes them. All work in single calls and in batches. */
#ifndef CLHSM_AKA_H
#define CLHSM_AKA_H

#include "luna.h"

/* These sign with the storage key, as CKM_MILENAGE does. The data is RAND, or nothing if the module is to draw it. */
#define CKM_CLHSM_5G_AKA 0x80434C50UL        /* gives RAND, AUTN, K_AUSF and XRES* */
#define CKM_CLHSM_EAP_AKA_PRIME 0x80434C51UL /* gives RAND, AUTN, CK', IK' and XRES */
#define CKM_CLHSM_EPS_AKA 0x80434C52UL       /* gives RAND, AUTN, K_ASME and XRES */
#define CKM_CLHSM_UMTS_AKA 0x80434C53UL      /* gives RAND, AUTN, CK, IK and XRES */
#define CKM_CLHSM_AKA_RESYNC 0x80434C54UL    /* takes RAND and AUTS, and gives SQN */

#define CLHSM_AKA_MILENAGE 0UL
#define CLHSM_AKA_TUAK 1UL
#define CLHSM_AKA_MILENAGE_256 2UL

/* Beside the LUNA_5G_ flags, for MILENAGE-256: the SIM masks SQN in AUTS with f5**, and not with f5*. */
#define CLHSM_AKA_F5_STAR_STAR 0x10000UL

typedef struct CLHSM_AKA_PARAMS {
    CK_MILENAGE_SIGN_PARAMS subscriber; /* for any of the algorithms; LUNA_5G_USE_TLV is refused */
    CK_ULONG algorithm;
    CK_ULONG ulNetworkLen;
    CK_BYTE* pNetwork; /* the serving or access network's name or, for EPS, its PLMN id in 3 bytes */
    CK_ULONG ulResLen; /* in bytes; zeros stand for 8, 8, 16 and 16 */
    CK_ULONG ulMacALen;
    CK_ULONG ulCkLen;
    CK_ULONG ulIkLen;
    CK_ULONG ulIterations; /* TUAK's; zero stands for 1 */
} CLHSM_AKA_PARAMS;

/* This encrypts with a storage key. The data is a key of 16 or 32 bytes, and the result is that key under CKM_AES_KWP.
 * With no parameters, the data is in the clear. */
#define CKM_CLHSM_REWRAP 0x80434C55UL

typedef struct CLHSM_REWRAP_PARAMS {
    CK_OBJECT_HANDLE hSourceKey; /* the transport or storage key that the data is under */
    CK_MECHANISM_TYPE mechanism; /* ECB or CBC of AES or DES3, or AES's KW or KWP */
    CK_BYTE iv[16];              /* CBC's; DES3 takes the first 8 bytes */
} CLHSM_REWRAP_PARAMS;

#endif

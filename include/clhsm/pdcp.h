/* The ciphers and MACs of the 5G user plane, in single calls and in batches. docs/guides/user-plane.md is the manual.
 */
#ifndef CLHSM_PDCP_H
#define CLHSM_PDCP_H

#include "batch.h"

/* Each of these takes a CLHSM_PACKET as its parameter. A batch gives one for each item, in CLHSM_COLUMN_PACKET. */
#define CKM_CLHSM_NEA0 0x80434C10UL
#define CKM_CLHSM_NEA1 0x80434C11UL
#define CKM_CLHSM_NEA2 0x80434C12UL
#define CKM_CLHSM_NEA3 0x80434C13UL
#define CKM_CLHSM_NEA4 0x80434C14UL
#define CKM_CLHSM_NEA5 0x80434C15UL
#define CKM_CLHSM_NEA6 0x80434C16UL
#define CKM_CLHSM_NIA0 0x80434C20UL
#define CKM_CLHSM_NIA1 0x80434C21UL
#define CKM_CLHSM_NIA2 0x80434C22UL
#define CKM_CLHSM_NIA3 0x80434C23UL
#define CKM_CLHSM_NIA4 0x80434C24UL
#define CKM_CLHSM_NIA5 0x80434C25UL
#define CKM_CLHSM_NIA6 0x80434C26UL
/* These are no 3GPP algorithms. SIMON is 64/128. Its ECB needs no parameter. */
#define CKM_CLHSM_KUZNYECHIK_CTR 0x80434C30UL
#define CKM_CLHSM_SIMON_CTR 0x80434C31UL
#define CKM_CLHSM_SIMON_ECB 0x80434C32UL

/* A cipher and a MAC together, as PDCP has them (TS 38.323). Encrypting appends the MAC of the header and the data, and
 * ciphers all but the header. Decrypting writes nothing unless the MAC is right. It takes CLHSM_PDCP_PARAMS. */
#define CKM_CLHSM_PDCP 0x80434C40UL

#define CLHSM_PACKET_MAX_BYTES 16384UL

/* Start from all zeros. It has 40 bytes on every platform, and may lie at any alignment. */
typedef struct CLHSM_PACKET {
    /* Object handles. 0 stands for the key of the Init call or the batch, which under CKM_CLHSM_PDCP is the cipher's.
     */
    uint64_t hCipherKey;
    uint64_t hIntegrityKey;
    uint32_t count;
    uint32_t bits;       /* LENGTH, header included; 0 for all of the data */
    uint8_t bearer;      /* 0 to 31 */
    uint8_t direction;   /* 0 for uplink, 1 for downlink */
    uint8_t headerBytes; /* at the start, which are not ciphered */
    uint8_t macBytes;    /* 0 for 4; NIA4 to NIA6 take 4 to 16 */
    uint8_t extraIv[6];  /* NEA4 to NEA6 and NIA4 to NIA6 only */
    uint8_t reserved[6];
} CLHSM_PACKET;

typedef struct CLHSM_PDCP_PARAMS {
    CK_MECHANISM_TYPE cipher;    /* any above but CKM_CLHSM_SIMON_ECB */
    CK_MECHANISM_TYPE integrity; /* CKM_CLHSM_NIA0 to CKM_CLHSM_NIA6 */
    CLHSM_PACKET packet;         /* for a single call, or a batch with no CLHSM_COLUMN_PACKET */
} CLHSM_PDCP_PARAMS;

#endif

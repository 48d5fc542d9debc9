/* clhsm's batch interface: many items in one call, as columns. docs/reference/batch.md is its manual.
 *
 *     CK_VERSION version = {CLHSM_BATCH_VERSION_MAJOR, CLHSM_BATCH_VERSION_MINOR};
 *     CK_INTERFACE *found;
 *     C_GetInterface((CK_UTF8CHAR *)CLHSM_BATCH_INTERFACE, &version, &found, 0);
 *     CLHSM_BATCH_FUNCTIONS *batch = found->pFunctionList;
 *
 * A later version only adds to the end of CLHSM_BATCH_FUNCTIONS and CLHSM_BATCH, and the module keeps offering
 * this one. A new mechanism needs at most a new column role.
 */
#ifndef CLHSM_BATCH_H
#define CLHSM_BATCH_H

#include "aka.h"
#include "luna.h"
#include "v2x.h"

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CLHSM_BATCH_INTERFACE "Vendor clhsm batch"
#define CLHSM_BATCH_VERSION_MAJOR 1
#define CLHSM_BATCH_VERSION_MINOR 0
#define CLHSM_BATCH_MAX_ITEMS (1UL << 24)

/* A SUCI's scheme output (TS 33.501 annex C.3): profile A with an X25519 key, profile B with a P-256 key, and
 * the schemes of docs/guides/post-quantum.md with an ML-KEM-1024 or X-Wing key. It has no parameters, where CKM_ECIES
 * needs new ones for every SUCI. It works in single calls too. */
#define CKM_CLHSM_SUCI 0x80434C01UL
#define CLHSM_SUCI_MAX_PLAINTEXT 4096UL

/* X-Wing keys, for CKM_CLHSM_SUCI. CKA_VALUE has 32 bytes in a private key and 1,216 in a public one. */
#define CKK_CLHSM_XWING 0x80434C01UL
#define CKM_CLHSM_XWING_KEY_PAIR_GEN 0x80434C03UL

/* Verifies Falcon-512's signatures of round 3, padded or not. It has no parameters. The key is a public one, with 897
 * bytes in CKA_VALUE. FIPS 206 may differ, and would then get numbers of its own. */
#define CKK_CLHSM_FALCON 0x80434C02UL
#define CKM_CLHSM_FALCON 0x80434C04UL

/* The public key of an implicit certificate on P-256 (SEC 4), as CKF_VERIFY_RECOVER under the issuer's public key. The
 * data is the reconstruction point and then the certificate's SHA-256, all 256 bits of which are e. The result is an
 * uncompressed point. It has no parameters, and works in single calls too. */
#define CKM_CLHSM_ECQV 0x80434C02UL

/* True of a key that was generated to wrap or unwrap, and neither to decrypt nor to be extracted. It may wrap
 * sensitive keys, and can never decrypt. */
#define CKA_CLHSM_WRAP_ONLY 0x80434C01UL

/* While it is true, a private or secret key refuses every use with CKR_KEY_FUNCTION_NOT_PERMITTED. */
#define CKA_CLHSM_SUSPENDED 0x80434C04UL

/* From Submit: the queue is full and nothing was started. Try again once Complete has returned something. */
#define CKR_CLHSM_BUSY 0x80434C01UL

/* A small batch stays on the calling thread, which takes less processor time in all, and longer. */
#define CLHSM_BATCH_SAVE_CPU 1UL
/* The caller has another key to try on these SUCIs, so a wrong MAC or a refusal is not counted against this one. */
#define CLHSM_BATCH_TRIAL 2UL
/* For Run: no key has the id that these SUCIs name, which is the one byte of CKM_CLHSM_SUCI's parameter. They are
 * counted, and each gets CKR_KEY_HANDLE_INVALID. hKey is CK_INVALID_HANDLE, and no column is needed. */
#define CLHSM_BATCH_UNKNOWN_KEY 4UL

/* Column roles. */
#define CLHSM_COLUMN_DATA 1UL       /* read: what the single call takes as its data */
#define CLHSM_COLUMN_RESULT 2UL     /* written: what the single call returns */
#define CLHSM_COLUMN_SIGNATURE 3UL  /* read: the signature to verify */
#define CLHSM_COLUMN_PUBLIC_KEY 4UL /* read: a SEC 1 point for each item, in place of hKey */
/* For authentication vectors. Each is read, in place of the parameter that it names. */
#define CLHSM_COLUMN_WRAPPED_KEY 5UL  /* pEncKi */
#define CLHSM_COLUMN_SEQUENCE 6UL     /* sqn, and perhaps amf after it */
#define CLHSM_COLUMN_OPERATOR_KEY 7UL /* pEncOPc or pEncTOPc, unless the item is empty */
/* Read, beside CLHSM_COLUMN_PUBLIC_KEY for ECDSA: the curve's OID in DER. Such a batch has no kernels. */
#define CLHSM_COLUMN_CURVE 8UL
#define CLHSM_COLUMN_PACKET 9UL /* read: a CLHSM_PACKET, of clhsm/pdcp.h */

/* One byte string for each item, all in one buffer.
 *
 * Item i has a slot: the i-th run of ulStride bytes or, with pOffsets, the bytes from pOffsets[i] up to
 * pOffsets[i + 1]. An input fills its slot, unless pLengths gives its length; with both arrays, pOffsets[i + 1] is
 * not read, so inputs can lie anywhere in the buffer. A result starts its slot, and pLengths receives its length.
 * Nothing that is written may overlap anything that is read, but a packet's result may start where its data does. */
typedef struct CLHSM_COLUMN {
    CK_ULONG role;
    void* pData;
    CK_ULONG ulDataLen; /* of the whole buffer; an item that reaches outside it fails with CKR_ARGUMENTS_BAD */
    CK_ULONG ulStride;
    const uint64_t* pOffsets; /* or NULL */
    uint32_t* pLengths;       /* or NULL, for an input */
} CLHSM_COLUMN;

typedef struct CLHSM_BATCH {
    CK_ULONG ulSize;    /* sizeof(CLHSM_BATCH) */
    CK_FLAGS operation; /* CKF_ENCRYPT, _DECRYPT, _SIGN, _VERIFY, _VERIFY_RECOVER, _ENCAPSULATE or _DECAPSULATE */
    CK_MECHANISM* pMechanism;
    CK_OBJECT_HANDLE hKey; /* CK_INVALID_HANDLE if the items bring their keys */
    CK_ULONG ulItemCount;
    const CLHSM_COLUMN* pColumns; /* in any order */
    CK_ULONG ulColumnCount;
    uint32_t* pStatuses; /* receives, for each item, the CK_RV that the single call would return */
    CK_FLAGS flags;      /* 0, or CLHSM_BATCH_ flags */
} CLHSM_BATCH;

typedef struct CLHSM_COMPLETION {
    void* pTag; /* as given to Submit */
    CK_RV rv;   /* what Run would have returned */
} CLHSM_COMPLETION;

typedef struct CLHSM_BATCH_FUNCTIONS {
    CK_VERSION version;

    /* CKR_OK means that every item has a status, NOT that every item is good: read pStatuses. After any other
     * code, no result counts. Threads may run batches on one session at once. A batch that names no key needs no
     * session: Run, GetDevice and WarmUp take CK_INVALID_HANDLE for it. */
    CK_RV (*Run)(CK_SESSION_HANDLE hSession, const CLHSM_BATCH* pBatch);

    /* Memory that a device can read without a copy, or ordinary memory where there is no device. It is wiped and
     * released by FreeBuffer or C_Finalize. */
    CK_RV (*AllocateBuffer)(CK_ULONG ulSize, void** ppBuffer);
    CK_RV (*FreeBuffer)(void* pBuffer);

    /* Names the devices that Run would use now. It reads no column and no status. Buffers follow PKCS#11's
     * convention for output, and the text has no terminator. */
    CK_RV (*GetDevice)(CK_SESSION_HANDLE hSession, const CLHSM_BATCH* pBatch, CK_UTF8CHAR* pName, CK_ULONG* pulNameLen);

    /* Why this thread's last call to the module failed, in one line of English; empty if it did not, or if its
     * code says all. The text lasts until the thread's next call. This also works after a failed C_Initialize. */
    const char* (*GetLastError)(void);

    /* Starts a batch and returns. After CKR_OK, the columns' buffers and arrays and pStatuses are the module's until
     * Complete gives pTag back or the session is closed. The structures themselves need not last. */
    CK_RV (*Submit)(CK_SESSION_HANDLE hSession, const CLHSM_BATCH* pBatch, void* pTag);

    /* Takes up to ulMaxCount of the session's finished batches, in any order. It never waits. */
    CK_RV(*Complete)
    (CK_SESSION_HANDLE hSession, CLHSM_COMPLETION* pCompletions, CK_ULONG ulMaxCount, CK_ULONG* pulCount);

    /* For poll and its kin: readable while Complete or C_AsyncComplete has something for this session. It belongs to
     * the session, so neither read it nor close it. */
    CK_RV (*GetDescriptor)(CK_SESSION_HANDLE hSession, int* pDescriptor);

    /* Waits until every device that can help with such batches is ready. Nothing needs this, since the host serves
     * meanwhile. It reads no column and no status. */
    CK_RV (*WarmUp)(CK_SESSION_HANDLE hSession, const CLHSM_BATCH* pBatch);
} CLHSM_BATCH_FUNCTIONS;

#ifdef __cplusplus
}
#endif

#endif

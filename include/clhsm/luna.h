/* The vendor definitions of a Thales Luna that clhsm implements, under Luna's own names. docs/guides/luna.md says which
 * of them are inferred. */
#ifndef CLHSM_LUNA_H
#define CLHSM_LUNA_H

#ifndef CKR_OK /* any PKCS#11 header will do */
#include "cryptoki.h"
#endif

#ifndef CKM_ECIES /* Thales's own header has all of this */

#define CKU_CRYPTO_OFFICER CKU_USER
#define CKU_CRYPTO_USER 0x80000001UL
#define CKU_LIMITED_USER CKU_CRYPTO_USER
#define CKU_AUDIT 0x80000002UL
#define CKU_LIMITED_CRYPTO_OFFICER 0x80000003UL

#define CKA_OUID 0x80000005UL /* 12 bytes that no other object has */
#define CK_CRYPTOKI_ELEMENT 0UL
/* Each is a CK_ULONG. A key's uses are counted once it has either, and then refused with CKR_KEY_NOT_ACTIVE past the
 * limit. */
#define CKA_USAGE_COUNT 0x80000101UL
#define CKA_USAGE_LIMIT 0x80000200UL

#define CKR_SIM_AUTHORIZATION_FAILED 0x80000017UL
#define CKR_SIM_VERSION_UNSUPPORTED 0x80000018UL
#define CKR_SIM_CORRUPT_DATA 0x80000019UL
#define CKR_USER_NOT_AUTHORIZED 0x8000001AUL
#define CKR_SIM_AUTHFORM_INVALID 0x8000001DUL
#define CKR_ECC_UNKNOWN_CURVE 0x80000025UL
#define CKR_ECC_POINT_INVALID 0x8000002FUL
#define CKR_ECC_ECC_RESULT_AT_INF 0x80000040UL
#define CKR_KEY_NOT_ACTIVE 0x80000136UL

#define CKM_AES_KW 0x80000170UL
#define CKM_AES_KWP 0x80000171UL
#define CKM_RSA_FIPS_186_3_AUX_PRIME_KEY_PAIR_GEN 0x80000142UL
#define CKM_RSA_FIPS_186_3_PRIME_KEY_PAIR_GEN 0x80000143UL

/* Signs or verifies the 64 bytes of mu that the caller has worked out (FIPS 204 algorithm 7, line 6). */
#define CKM_EXTMU_ML_DSA 0x80000175UL

#define CKM_SHAKE_128 0x80000F00UL
#define CKM_SHAKE_256 0x80000F01UL

typedef struct CK_SHAKE_PARAMS {
    CK_ULONG ulOutputLen;
} CK_SHAKE_PARAMS, *CK_SHAKE_PARAMS_PTR;

/* NIST SP 800-108 in counter mode. */
#define CKM_NIST_PRF_KDF 0x80000A02UL

/* prfType */
#define CK_NIST_PRF_KDF_DES3_CMAC 1UL
#define CK_NIST_PRF_KDF_AES_CMAC 2UL
#define CK_NIST_PRF_KDF_HMAC_SHA1 5UL
#define CK_NIST_PRF_KDF_HMAC_SHA224 6UL
#define CK_NIST_PRF_KDF_HMAC_SHA256 7UL
#define CK_NIST_PRF_KDF_HMAC_SHA384 8UL
#define CK_NIST_PRF_KDF_HMAC_SHA512 9UL
#define CK_NIST_PRF_KDF_HMAC_SHA3_224 11UL
#define CK_NIST_PRF_KDF_HMAC_SHA3_256 12UL
#define CK_NIST_PRF_KDF_HMAC_SHA3_384 13UL
#define CK_NIST_PRF_KDF_HMAC_SHA3_512 14UL

/* ulEncodingScheme, with the PRF's input. In the last two, the counter has one byte and the length two. */
#define LUNA_PRF_KDF_ENCODING_SCHEME_1 0UL      /* counter, context, 0, label, length */
#define LUNA_PRF_KDF_ENCODING_SCHEME_2 1UL      /* counter, context, label */
#define LUNA_PRF_KDF_ENCODING_SCHEME_3 2UL      /* counter, label, 0, context, length */
#define LUNA_PRF_KDF_ENCODING_SCHEME_4 3UL      /* counter, label, context */
#define LUNA_PRF_KDF_ENCODING_SCHEME_SCP03 4UL  /* label, 0, length, counter, context */
#define LUNA_PRF_KDF_ENCODING_SCHEME_HID_KD 5UL /* counter, label, 0, context, length */

typedef struct CK_KDF_PRF_PARAMS {
    CK_ULONG prfType;
    CK_BYTE* pLabel;
    CK_ULONG ulLabelLen;
    CK_BYTE* pContext;
    CK_ULONG ulContextLen;
    CK_ULONG ulCounter; /* its first value */
    CK_ULONG ulEncodingScheme;
} CK_PRF_KDF_PARAMS, *CK_KDF_PRF_PARAMS_PTR;

#define CKM_ECIES 0x80000A00UL

/* dhPrimitive. Every curve that ECIES takes gives the same secret either way. */
#define CKDHP_STANDARD 1UL
#define CKDHP_ECDH1_COFACTOR 1UL
#define CKDHP_ECDH1 3UL

/* encScheme */
#define CKES_XOR 1UL
#define CKES_DES3_CBC_PAD 2UL
#define CKES_AES_CBC_PAD 3UL
#define CKES_DES3_CBC 4UL
#define CKES_AES_CBC 5UL
#define CKES_AES_CTR 6UL
#define CKES_AES_GCM 7UL
#define CKES_AES_KW 8UL
#define CKES_AES_KWP 9UL

/* macScheme */
#define CKMS_HMAC_SHA1 1UL
#define CKMS_HMAC_SHA224 3UL
#define CKMS_HMAC_SHA256 5UL
#define CKMS_HMAC_SHA384 7UL
#define CKMS_HMAC_SHA512 9UL

typedef struct CK_ECIES_PARAMS {
    CK_ULONG dhPrimitive;
    CK_ULONG kdf; /* one of X9.63's, such as CKD_SHA256_KDF */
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
    void* pEncSchemeMechanismParameter; /* what the cipher's own mechanism takes, or NULL */
    CK_ULONG ulEncSchemeMechanismParameterLen;
} CK_ECIES_PARAMS_EXT;

/* These sign, with the AES key that Ki is wrapped under. */
#define CKM_MILENAGE 0x80000E21UL
#define CKM_MILENAGE_RESYNC 0x80000E22UL
#define CKM_MILENAGE_AUTS 0x80000E23UL
#define CKM_TUAK 0x80000E24UL
#define CKM_TUAK_RESYNC 0x80000E25UL
#define CKM_TUAK_AUTS 0x80000E26UL

#define LUNA_5G_OPC 0x01UL             /* the operator key is OPc or TOPc */
#define LUNA_5G_ENCRYPTED_OP 0x02UL    /* it is wrapped, as Ki is */
#define LUNA_5G_OP_OBJECT 0x04UL       /* it is the generic secret hSecondaryKey */
#define LUNA_5G_USE_TLV 0x08UL         /* each part of the result follows a byte of tag and a byte of length */
#define LUNA_5G_USER_DEFINED_RC 0x10UL /* the generic secret hRCKey holds c1 to c5, and then r1 to r5 */

#define LUNA_5G_TAG_RANDOM 1
#define LUNA_5G_TAG_RES 2
#define LUNA_5G_TAG_CK 3
#define LUNA_5G_TAG_IK 4
#define LUNA_5G_TAG_SQN_XOR_AK 5
#define LUNA_5G_TAG_MAC 6
#define LUNA_5G_TAG_SQN 7

typedef struct CK_MILENAGE_SIGN_PARAMS {
    CK_ULONG ulMilenageFlags;
    CK_ULONG ulEncKiLen;
    CK_BYTE* pEncKi;
    CK_ULONG ulEncOPcLen;
    CK_BYTE* pEncOPc;
    CK_OBJECT_HANDLE hSecondaryKey;
    CK_OBJECT_HANDLE hRCKey;
    CK_BYTE sqn[6];
    CK_BYTE amf[2];
} CK_MILENAGE_SIGN_PARAMS, *CK_MILENAGE_SIGN_PARAMS_PTR;

typedef struct CK_TUAK_SIGN_PARAMS {
    CK_ULONG ulTuakFlags;
    CK_ULONG ulEncKiLen;
    CK_BYTE* pEncKi;
    CK_ULONG ulEncTOPcLen;
    CK_BYTE* pEncTOPc;
    CK_ULONG ulIterations;
    CK_OBJECT_HANDLE hSecondaryKey;
    CK_ULONG ulResLen; /* these four are in bytes */
    CK_ULONG ulMacALen;
    CK_ULONG ulCkLen;
    CK_ULONG ulIkLen;
    CK_BYTE sqn[6];
    CK_BYTE amf[2];
} CK_TUAK_SIGN_PARAMS, *CK_TUAK_SIGN_PARAMS_PTR;

#define CK_HA_MAX_MEMBERS 32

typedef struct CK_HA_MEMBER {
    CK_CHAR memberSerial[20];
    CK_RV memberStatus;
} CK_HA_MEMBER, *CK_HA_MEMBER_PTR;

typedef struct CK_HA_STATUS {
    CK_CHAR groupSerial[20];
    CK_HA_MEMBER memberList[CK_HA_MAX_MEMBERS];
    CK_ULONG listSize;
} CK_HA_STATUS, *CK_HA_STATE_PTR;

typedef CK_ULONG CKA_SIM_AUTH_FORM;
#define CKA_SIM_NO_AUTHORIZATION 0UL
#define CKA_SIM_PASSWORD 1UL

#ifdef __cplusplus
extern "C" {
#endif

CK_RV CA_GetFirmwareVersion(CK_SLOT_ID slot, CK_ULONG* major_version, CK_ULONG* minor_version, CK_ULONG* patch_version);
CK_RV CA_GetHAState(CK_SLOT_ID slot, CK_HA_STATUS* state);
/* The security officer sets any other role's PIN, and the crypto officer sets the crypto user's and the limited
 * crypto officer's. */
CK_RV CA_InitRolePIN(CK_SESSION_HANDLE handle, CK_USER_TYPE role, CK_CHAR* pin, CK_ULONG pin_size);
/* Sets the crypto officer's PIN, as C_InitPIN does. */
CK_RV CA_ResetPIN(CK_SESSION_HANDLE handle, CK_CHAR* pin, CK_ULONG pin_size);

/* As C_EncapsulateKey and C_DecapsulateKey. */
CK_RV CA_EncapsulateKey(CK_SESSION_HANDLE handle, CK_MECHANISM* mechanism, CK_OBJECT_HANDLE key,
                        CK_ATTRIBUTE* attributes, CK_ULONG count, CK_BYTE* ciphertext, CK_ULONG* ciphertext_size,
                        CK_OBJECT_HANDLE* made);
CK_RV CA_DecapsulateKey(CK_SESSION_HANDLE handle, CK_MECHANISM* mechanism, CK_OBJECT_HANDLE key,
                        CK_ATTRIBUTE* attributes, CK_ULONG count, CK_BYTE* ciphertext, CK_ULONG ciphertext_size,
                        CK_OBJECT_HANDLE* made);

/* Seals objects, or with a count of 0 all keys, in a blob that only this partition can open. */
CK_RV CA_SIMExtract(CK_SESSION_HANDLE session, CK_ULONG count, CK_OBJECT_HANDLE* objects, CK_ULONG password_count,
                    CK_ULONG passwords_needed, CKA_SIM_AUTH_FORM form, CK_ULONG* password_sizes, CK_BYTE** passwords,
                    CK_BBOOL destroys, CK_ULONG* blob_size, CK_BYTE* blob);
/* With no room for the handles, it only counts the blob's objects. */
CK_RV CA_SIMInsert(CK_SESSION_HANDLE session, CK_ULONG password_count, CKA_SIM_AUTH_FORM form, CK_ULONG* password_sizes,
                   CK_BYTE** passwords, CK_ULONG blob_size, CK_BYTE* blob, CK_ULONG* count, CK_OBJECT_HANDLE* objects);
/* All of them or none. */
CK_RV CA_DestroyMultipleObjects(CK_SESSION_HANDLE handle, CK_ULONG count, CK_OBJECT_HANDLE* objects,
                                CK_ULONG* destroyed);
/* C_DeriveKey and C_WrapKey, which leave no object. */
CK_RV CA_DeriveKeyAndWrap(CK_SESSION_HANDLE session, CK_MECHANISM* derivation, CK_OBJECT_HANDLE base,
                          CK_ATTRIBUTE* attributes, CK_ULONG count, CK_MECHANISM* wrapping,
                          CK_OBJECT_HANDLE wrapping_key, CK_BYTE* wrapped, CK_ULONG* wrapped_size);
/* A partition's container number is its slot's. There are no application ids, so both halves are 0. */
CK_RV CA_GetSessionInfo(CK_SESSION_HANDLE session, CK_ULONG* application_high, CK_ULONG* application_low,
                        CK_ULONG* container, CK_ULONG* state);
/* Finds an object by its CKA_OUID. The type is CK_CRYPTOKI_ELEMENT. */
CK_RV CA_GetObjectHandle(CK_SLOT_ID slot, CK_ULONG container, CK_BYTE* ouid, CK_ULONG* type, CK_ULONG* object);
/* Seconds since 1970, by the clock that keys' dates are held to. */
CK_RV CA_GetTime(CK_SESSION_HANDLE handle, CK_ULONG* seconds);

/* Those of a Luna partition's policies that hold for every partition here. Each list follows C_GetSlotList's way. */
CK_RV CA_GetTokenCapabilities(CK_SLOT_ID slot, CK_ULONG* ids, CK_ULONG* id_count, CK_ULONG* values,
                              CK_ULONG* value_count);
CK_RV CA_GetTokenPolicies(CK_SLOT_ID slot, CK_ULONG* ids, CK_ULONG* id_count, CK_ULONG* values, CK_ULONG* value_count);
/* The text's size counts its terminator. */
CK_RV CA_GetConfigurationElementDescription(CK_SLOT_ID slot, CK_ULONG is_partitions, CK_ULONG is_capability,
                                            CK_ULONG id, CK_ULONG* bits, CK_ULONG* is_destructive,
                                            CK_ULONG* write_restriction, CK_CHAR* text, CK_ULONG* text_size);

#ifdef __cplusplus
}
#endif

#endif
#endif

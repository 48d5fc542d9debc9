/* The header that programs for a Luna include, made of clhsm's own. docs/guides/luna.md says how to build with it. */
#ifndef CLHSM_CRYPTOKI_V2_H
#define CLHSM_CRYPTOKI_V2_H

#include "luna_mechanisms.h"
#include "sfnt_extensions.h"

/* luna-ha-bench leans on an older C++ library that brought this in with others. */
#ifdef __cplusplus
extern "C++" {
#include <stdexcept>
}
#endif

/* Luna's headers keep the field names of PKCS#11 version 1. */
#define usValueLen ulValueLen
#define usParameterLen ulParameterLen
#define usMaxSessionCount ulMaxSessionCount
#define usSessionCount ulSessionCount
#define usMaxRwSessionCount ulMaxRwSessionCount
#define usRwSessionCount ulRwSessionCount
#define usMaxPinLen ulMaxPinLen
#define usMinPinLen ulMinPinLen
#define usDeviceError ulDeviceError
#define usSaltLen sLen

typedef CK_ULONG CK_USHORT, *CK_USHORT_PTR;
typedef CK_GCM_PARAMS CK_AES_GCM_PARAMS, *CK_AES_GCM_PARAMS_PTR;
typedef CK_GCM_PARAMS CK_AES_GMAC_PARAMS, *CK_AES_GMAC_PARAMS_PTR;
#define CK_ML_DSA_PARAMETER_SET_TYPE CK_ULONG
#define CK_ML_KEM_PARAMETER_SET_TYPE CK_ULONG

/* A Luna takes the password's length itself in the field that version 2.40 makes a pointer to it. */
#define CK_PKCS5_PBKD2_PARAMS CLHSM_PBKD2_PARAMS
typedef struct CK_PKCS5_PBKD2_PARAMS {
    CK_ULONG saltSource;
    void* pSaltSourceData;
    CK_ULONG ulSaltSourceDataLen;
    CK_ULONG iterations;
    CK_ULONG prf;
    void* pPrfData;
    CK_ULONG ulPrfDataLen;
    CK_UTF8CHAR* pPassword;
    CK_ULONG* ulPasswordLen;
} CK_PKCS5_PBKD2_PARAMS;

/* The module does not have COMP128. This is here so that programs that also offer it compile. */
typedef struct CK_COMP128_SIGN_PARAMS {
    CK_ULONG ulVersion;
    CK_ULONG ulEncKiLen;
    CK_BYTE* pEncKi;
} CK_COMP128_SIGN_PARAMS;

#endif

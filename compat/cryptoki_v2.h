/* The header that programs for a Luna include, made of clhsm's own. docs/guides/luna.md says how to build with it. */
#ifndef CLHSM_CRYPTOKI_V2_H
#define CLHSM_CRYPTOKI_V2_H

#include "clhsm/luna.h"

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

/* The module does not have COMP128. These are here so that programs that also offer it compile. */
#define CKM_COMP128 0x80000E27UL
typedef struct CK_COMP128_SIGN_PARAMS {
    CK_ULONG ulVersion;
    CK_ULONG ulEncKiLen;
    CK_BYTE* pEncKi;
} CK_COMP128_SIGN_PARAMS;

#endif

// OpenSSL as this library uses it: in a context of its own, so that the host program's providers and
// configuration neither affect it nor are affected.
#pragma once

#include "support/bytes.h"
#include "support/handles.h"

#include <openssl/bn.h>
#include <openssl/ec.h>
#include <openssl/evp.h>

#include <stdexcept>

namespace clhsm::host {

using Pkey = Handle<EVP_PKEY, EVP_PKEY_free>;
using PkeyContext = Handle<EVP_PKEY_CTX, EVP_PKEY_CTX_free>;
using CipherContext = Handle<EVP_CIPHER_CTX, EVP_CIPHER_CTX_free>;
using BigNumber = Handle<BIGNUM, BN_clear_free>;
using BigNumberContext = Handle<BN_CTX, BN_CTX_free>;
using CurvePoint = Handle<EC_POINT, EC_POINT_clear_free>;

OSSL_LIB_CTX* crypto_context();
const EC_GROUP* p256_group();

// False once the host program has called OPENSSL_cleanup, after which any other call could crash.
bool crypto_is_running();

[[noreturn]] void throw_crypto_failure(const char* what);

// For calls that fail only when memory runs out or the library is broken.
inline void require(int result, const char* what) {
    if (result <= 0) throw_crypto_failure(what);
}

template <class T>
T* require(T* result, const char* what) {
    if (result == nullptr) throw_crypto_failure(what);
    return result;
}

// OpenSSL's error queue belongs to the thread, and so to the host program. This drops what a scope added to it.
class ErrorQueueScope {
public:
    ErrorQueueScope();
    ErrorQueueScope(const ErrorQueueScope&) = delete;
    ErrorQueueScope& operator=(const ErrorQueueScope&) = delete;
    ~ErrorQueueScope();
};

void fill_random(ByteSpan bytes);

// OSSL_PARAM has no const form, though setters only read.
OSSL_PARAM bytes_parameter(const char* name, ByteView bytes);
OSSL_PARAM text_parameter(const char* name, const char* text);

} // namespace clhsm::host

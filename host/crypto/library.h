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
using DigestContext = Handle<EVP_MD_CTX, EVP_MD_CTX_free>;
using BigNumber = Handle<BIGNUM, BN_clear_free>;
using BigNumberContext = Handle<BN_CTX, BN_CTX_free>;
using CurvePoint = Handle<EC_POINT, EC_POINT_clear_free>;

OSSL_LIB_CTX* crypto_context();
// The name to ask OpenSSL for a kind of key by, such as "RSA". Under its usual name the work would go to the host's
// default ENGINE, whatever the library context, and that may be the very engine that has loaded this module.
const char* provider_name(std::string_view algorithm);
// A context for a kind of key, started by a function such as EVP_PKEY_keygen_init.
PkeyContext context_for(const char* algorithm, int (*start)(EVP_PKEY_CTX*));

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
// At most 256 bytes, straight from the system. Each draw from OpenSSL takes a lock that all threads share.
void fill_from_system(ByteSpan bytes);
// For a limit far below 2^32.
inline std::size_t random_below(std::size_t limit) {
    std::uint32_t number = 0;
    fill_random({reinterpret_cast<std::uint8_t*>(&number), sizeof number});
    return number % limit;
}
// Mixes bytes into the generator, on top of the system's own entropy.
void stir_random(ByteView bytes);

// Only the lengths show in the time that this takes.
inline bool same_secrets(ByteView a, ByteView b) {
    return a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

// Never null, which OpenSSL often takes to mean that the bytes are absent.
inline const std::uint8_t* start_of(ByteView bytes) { return bytes.empty() ? bytes_of("").data() : bytes.data(); }

// OSSL_PARAM has no const form, though setters only read.
OSSL_PARAM bytes_parameter(const char* name, ByteView bytes);
OSSL_PARAM text_parameter(const char* name, const char* text);

} // namespace clhsm::host

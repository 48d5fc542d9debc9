#include "host/crypto/library.h"

#include <openssl/err.h>
#include <openssl/obj_mac.h>
#include <openssl/rand.h>

#include <string>

namespace clhsm::host {

bool crypto_is_running() {
    // Where this library is OpenSSL's first user, the option also keeps it alive for the host's exit handlers.
    return OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr) == 1;
}

OSSL_LIB_CTX* crypto_context() {
    static OSSL_LIB_CTX* const context = require(OSSL_LIB_CTX_new(), "create a library context");
    return context;
}

const EC_GROUP* p256_group() {
    static const EC_GROUP* const group =
        require(EC_GROUP_new_by_curve_name_ex(crypto_context(), nullptr, NID_X9_62_prime256v1), "load P-256");
    return group;
}

void throw_crypto_failure(const char* what) {
    const char* reason = ERR_reason_error_string(ERR_peek_last_error());
    throw std::runtime_error(std::string("OpenSSL could not ") + what + ": " +
                             (reason != nullptr ? reason : "no reason given"));
}

ErrorQueueScope::ErrorQueueScope() { ERR_set_mark(); }
ErrorQueueScope::~ErrorQueueScope() { ERR_pop_to_mark(); }

void fill_random(ByteSpan bytes) {
    if (!bytes.empty())
        require(RAND_priv_bytes_ex(crypto_context(), bytes.data(), bytes.size(), 0), "draw random bytes");
}

OSSL_PARAM bytes_parameter(const char* name, ByteView bytes) {
    // Some providers take a null pointer to mean that the parameter is absent.
    const void* start = bytes.empty() ? static_cast<const void*>("") : bytes.data();
    return OSSL_PARAM_construct_octet_string(name, const_cast<void*>(start), bytes.size());
}

OSSL_PARAM text_parameter(const char* name, const char* text) {
    return OSSL_PARAM_construct_utf8_string(name, const_cast<char*>(text), 0);
}

} // namespace clhsm::host

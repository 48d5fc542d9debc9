#include "host/crypto/library.h"

#include "host/crypto/parameter_sets.h"

#include <openssl/err.h>
#include <openssl/rand.h>
#include <unistd.h>

#include <array>
#include <string>
#include <system_error>

namespace clhsm::host {

bool crypto_is_running() {
    // Where this library is OpenSSL's first user, the option also keeps it alive for the host's exit handlers.
    return OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr) == 1;
}

OSSL_LIB_CTX* crypto_context() {
    static OSSL_LIB_CTX* const context = require(OSSL_LIB_CTX_new(), "create a library context");
    return context;
}

// Only providers know an algorithm by its object identifier.
const char* provider_name(std::string_view algorithm) {
    constexpr auto names = std::to_array<std::pair<std::string_view, const char*>>({
        {"RSA", "1.2.840.113549.1.1.1"},
        {"DH", "1.2.840.113549.1.3.1"},
        {"DSA", "1.2.840.10040.4.1"},
        {"EC", "1.2.840.10045.2.1"},
        {"X25519", "1.3.101.110"},
        {"X448", "1.3.101.111"},
        {"ED25519", "1.3.101.112"},
        {"ED448", "1.3.101.113"},
    });
    for (const auto& [usual, identifier] : names) {
        if (usual == algorithm) return identifier;
    }
    for (const ParameterSet& set : parameter_sets) {
        if (set.name == algorithm) return set.name; // no engine has these
    }
    throw std::logic_error("an algorithm has no identifier");
}

PkeyContext context_for(const char* algorithm, int (*start)(EVP_PKEY_CTX*)) {
    PkeyContext context(
        require(EVP_PKEY_CTX_new_from_name(crypto_context(), provider_name(algorithm), nullptr), "load a kind of key"));
    require(start(context.get()), "start a key");
    return context;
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

void fill_from_system(ByteSpan bytes) {
    if (getentropy(bytes.data(), bytes.size()) != 0)
        throw std::system_error(errno, std::generic_category(), "cannot draw random bytes");
}

void stir_random(ByteView bytes) {
    require(EVP_RAND_reseed(require(RAND_get0_primary(crypto_context()), "find the generator"), 0, nullptr, 0,
                            bytes.data(), bytes.size()),
            "seed the generator");
}

OSSL_PARAM bytes_parameter(const char* name, ByteView bytes) {
    return OSSL_PARAM_construct_octet_string(name, const_cast<std::uint8_t*>(start_of(bytes)), bytes.size());
}

OSSL_PARAM text_parameter(const char* name, const char* text) {
    return OSSL_PARAM_construct_utf8_string(name, const_cast<char*>(text), 0);
}

} // namespace clhsm::host

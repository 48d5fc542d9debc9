#include "host/crypto/hash.h"

#include <openssl/core_names.h>

#include <array>

namespace clhsm::host {
namespace {

struct HashFacts {
    const char* name;
    std::size_t size;
};

constexpr std::array<HashFacts, hash_count> hashes{{{"SHA1", 20},
                                                    {"SHA224", 28},
                                                    {"SHA256", 32},
                                                    {"SHA384", 48},
                                                    {"SHA512", 64},
                                                    {"SHA512-224", 28},
                                                    {"SHA512-256", 32},
                                                    {"SHA3-224", 28},
                                                    {"SHA3-256", 32},
                                                    {"SHA3-384", 48},
                                                    {"SHA3-512", 64},
                                                    {"SHAKE128", 32},
                                                    {"SHAKE256", 64}}};

const EVP_MD* algorithm(Hash hash) {
    static const auto fetched = [] {
        std::array<const EVP_MD*, hash_count> all{};
        for (std::size_t i = 0; i < all.size(); i++)
            all[i] = require(EVP_MD_fetch(crypto_context(), hashes[i].name, nullptr), "load a hash");
        return all;
    }();
    return fetched.at(static_cast<std::size_t>(hash));
}

} // namespace

const char* name_of(Hash hash) { return hashes.at(static_cast<std::size_t>(hash)).name; }
std::size_t digest_size(Hash hash) { return hashes.at(static_cast<std::size_t>(hash)).size; }

Hasher::Hasher(Hash hash, std::size_t size)
    : hash_(hash), size_(size), context_(require(EVP_MD_CTX_new(), "allocate a hash")) {
    require(EVP_DigestInit_ex2(context_.get(), algorithm(hash), nullptr), "start a hash");
}

Hasher& Hasher::update(ByteView bytes) {
    require(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()), "hash");
    return *this;
}

void Hasher::finish(ByteSpan digest) {
    if (digest.size() < size()) throw std::logic_error("a digest has no room");
    require(hash_ >= Hash::shake128 ? EVP_DigestFinalXOF(context_.get(), digest.data(), size())
                                    : EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr),
            "finish a hash");
    require(EVP_DigestInit_ex2(context_.get(), nullptr, nullptr), "start a hash");
}

Bytes Hasher::finish() {
    Bytes digest(size());
    finish(digest);
    return digest;
}

Secret shake256(std::initializer_list<ByteView> parts, std::size_t size) {
    const DigestContext context(require(EVP_MD_CTX_new(), "allocate a hash"));
    require(EVP_DigestInit_ex2(context.get(), algorithm(Hash::shake256), nullptr), "start a hash");
    for (const ByteView part : parts) require(EVP_DigestUpdate(context.get(), part.data(), part.size()), "hash");
    Secret output(size);
    require(EVP_DigestFinalXOF(context.get(), output.data(), size), "finish a hash");
    return output;
}

Secret pbkdf2(Hash hash, ByteView password, ByteView salt, std::size_t iterations, std::size_t size) {
    static EVP_KDF* const kdf = require(EVP_KDF_fetch(crypto_context(), "PBKDF2", nullptr), "load PBKDF2");
    const Handle<EVP_KDF_CTX, EVP_KDF_CTX_free> context(require(EVP_KDF_CTX_new(kdf), "allocate a KDF"));
    const std::array parameters{text_parameter(OSSL_KDF_PARAM_DIGEST, name_of(hash)),
                                bytes_parameter(OSSL_KDF_PARAM_PASSWORD, {start_of(password), password.size()}),
                                bytes_parameter(OSSL_KDF_PARAM_SALT, {start_of(salt), salt.size()}),
                                OSSL_PARAM_construct_size_t(OSSL_KDF_PARAM_ITER, &iterations),
                                OSSL_PARAM_construct_end()};
    Secret key(size);
    require(EVP_KDF_derive(context.get(), key.data(), size, parameters.data()), "derive a key");
    return key;
}

X963Kdf::X963Kdf(Hash hash) {
    static EVP_KDF* const kdf = require(EVP_KDF_fetch(crypto_context(), "X963KDF", nullptr), "load the X9.63 KDF");
    context_.reset(require(EVP_KDF_CTX_new(kdf), "allocate a KDF"));
    const std::array parameters{text_parameter(OSSL_KDF_PARAM_DIGEST, name_of(hash)), OSSL_PARAM_construct_end()};
    require(EVP_KDF_CTX_set_params(context_.get(), parameters.data()), "set up a KDF");
}

void X963Kdf::derive(ByteView secret, ByteView shared_info, ByteSpan output) {
    const std::array parameters{
        bytes_parameter(OSSL_KDF_PARAM_KEY, secret),
        shared_info.empty() ? OSSL_PARAM_construct_end() : bytes_parameter(OSSL_KDF_PARAM_INFO, shared_info),
        OSSL_PARAM_construct_end()};
    require(EVP_KDF_derive(context_.get(), output.data(), output.size(), parameters.data()), "derive keys");
}

} // namespace clhsm::host

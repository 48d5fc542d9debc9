#include "host/crypto/hash.h"

#include <openssl/core_names.h>

#include <array>

namespace clhsm::host {
namespace {

constexpr std::array<const char*, 5> hash_names{"SHA1", "SHA224", "SHA256", "SHA384", "SHA512"};

const EVP_MD* algorithm(Hash hash) {
    static const auto fetched = [] {
        std::array<const EVP_MD*, hash_names.size()> all{};
        for (std::size_t i = 0; i < all.size(); i++)
            all[i] = require(EVP_MD_fetch(crypto_context(), hash_names[i], nullptr), "load a hash");
        return all;
    }();
    return fetched.at(static_cast<std::size_t>(hash));
}

std::array<OSSL_PARAM, 2> digest_parameters(Hash hash) {
    return {text_parameter(OSSL_ALG_PARAM_DIGEST, hash_names.at(static_cast<std::size_t>(hash))),
            OSSL_PARAM_construct_end()};
}

} // namespace

std::size_t digest_size(Hash hash) { return static_cast<std::size_t>(EVP_MD_get_size(algorithm(hash))); }

Hasher::Hasher(Hash hash) : hash_(hash), context_(require(EVP_MD_CTX_new(), "allocate a hash")) {
    require(EVP_DigestInit_ex2(context_.get(), algorithm(hash), nullptr), "start a hash");
}

Hasher& Hasher::update(ByteView bytes) {
    require(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()), "hash");
    return *this;
}

Bytes Hasher::finish() {
    Bytes digest(digest_size(hash_));
    require(EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr), "finish a hash");
    require(EVP_DigestInit_ex2(context_.get(), nullptr, nullptr), "start a hash");
    return digest;
}

Hmac::Hmac(Hash hash) : hash_(hash) {
    static EVP_MAC* const hmac = require(EVP_MAC_fetch(crypto_context(), "HMAC", nullptr), "load HMAC");
    context_.reset(require(EVP_MAC_CTX_new(hmac), "allocate an HMAC"));
    require(EVP_MAC_CTX_set_params(context_.get(), digest_parameters(hash).data()), "set up an HMAC");
}

Secret Hmac::compute(ByteView key, std::initializer_list<ByteView> parts) {
    require(EVP_MAC_init(context_.get(), key.data(), key.size(), nullptr), "start an HMAC");
    for (const ByteView part : parts) require(EVP_MAC_update(context_.get(), part.data(), part.size()), "run an HMAC");
    Secret tag(digest_size(hash_));
    std::size_t size = 0;
    require(EVP_MAC_final(context_.get(), tag.data(), &size, tag.size()), "finish an HMAC");
    return tag;
}

X963Kdf::X963Kdf(Hash hash) {
    static EVP_KDF* const kdf = require(EVP_KDF_fetch(crypto_context(), "X963KDF", nullptr), "load the X9.63 KDF");
    context_.reset(require(EVP_KDF_CTX_new(kdf), "allocate a KDF"));
    require(EVP_KDF_CTX_set_params(context_.get(), digest_parameters(hash).data()), "set up a KDF");
}

void X963Kdf::derive(ByteView secret, ByteView shared_info, ByteSpan output) {
    const std::array parameters{
        bytes_parameter(OSSL_KDF_PARAM_KEY, secret),
        shared_info.empty() ? OSSL_PARAM_construct_end() : bytes_parameter(OSSL_KDF_PARAM_INFO, shared_info),
        OSSL_PARAM_construct_end()};
    require(EVP_KDF_derive(context_.get(), output.data(), output.size(), parameters.data()), "derive keys");
}

} // namespace clhsm::host

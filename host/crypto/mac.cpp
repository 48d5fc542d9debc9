#include "host/crypto/mac.h"

#include <openssl/core_names.h>

namespace clhsm::host {
namespace {

EVP_MAC_CTX* new_context(EVP_MAC* mac, const char* parameter, const char* name) {
    Handle<EVP_MAC_CTX, EVP_MAC_CTX_free> context(require(EVP_MAC_CTX_new(mac), "allocate a MAC"));
    const std::array parameters{text_parameter(parameter, name), OSSL_PARAM_construct_end()};
    require(EVP_MAC_CTX_set_params(context.get(), parameters.data()), "set up a MAC");
    return context.release();
}

} // namespace

Mac::Mac(Hash hash, ByteView key) : size_(digest_size(hash)) {
    static EVP_MAC* const hmac = require(EVP_MAC_fetch(crypto_context(), "HMAC", nullptr), "load HMAC");
    context_.reset(new_context(hmac, OSSL_MAC_PARAM_DIGEST, name_of(hash)));
    rekey(key);
}

Mac::Mac(BlockCipher cipher, ByteView key) : size_(block_size_of(cipher)) {
    static EVP_MAC* const cmac = require(EVP_MAC_fetch(crypto_context(), "CMAC", nullptr), "load CMAC");
    const char* name = EVP_CIPHER_get0_name(algorithm_of(cipher, Mode::cbc, key.size()));
    context_.reset(new_context(cmac, OSSL_MAC_PARAM_CIPHER, name));
    rekey(key);
}

Mac::Mac(ByteView aes_key, ByteView iv) : size_(aes_block_size) {
    static EVP_MAC* const gmac = require(EVP_MAC_fetch(crypto_context(), "GMAC", nullptr), "load GMAC");
    const char* name = EVP_CIPHER_get0_name(algorithm_of(BlockCipher::aes, Mode::gcm, aes_key.size()));
    context_.reset(new_context(gmac, OSSL_MAC_PARAM_CIPHER, name));
    const std::array parameters{bytes_parameter(OSSL_MAC_PARAM_IV, iv), OSSL_PARAM_construct_end()};
    require(EVP_MAC_init(context_.get(), aes_key.data(), aes_key.size(), parameters.data()), "start a MAC");
}

Mac& Mac::rekey(ByteView key) {
    require(EVP_MAC_init(context_.get(), start_of(key), key.size(), nullptr), "start a MAC");
    is_finished_ = false;
    return *this;
}

void Mac::restart_if_finished() {
    if (std::exchange(is_finished_, false)) require(EVP_MAC_init(context_.get(), nullptr, 0, nullptr), "start a MAC");
}

Mac& Mac::update(ByteView bytes) {
    restart_if_finished();
    require(EVP_MAC_update(context_.get(), bytes.data(), bytes.size()), "run a MAC");
    return *this;
}

void Mac::finish(ByteSpan tag) {
    restart_if_finished();
    std::size_t size = 0;
    is_finished_ = true;
    require(EVP_MAC_final(context_.get(), tag.data(), &size, tag.size()), "finish a MAC");
}

Secret Mac::finish() {
    Secret tag(size_);
    finish(tag);
    return tag;
}

} // namespace clhsm::host

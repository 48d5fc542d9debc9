#include "reference/lattice.h"

#include "support/handles.h"

#include <openssl/err.h>
#include <openssl/evp.h>

#include <array>
#include <stdexcept>

namespace clhsm::reference {
namespace {

using LatticeContext = Handle<EVP_PKEY_CTX, EVP_PKEY_CTX_free>;

void require_done(int result) {
    if (result != 1) throw std::runtime_error("OpenSSL failed in a post-quantum scheme");
}

} // namespace

struct Lattice::State {
    Handle<EVP_PKEY, EVP_PKEY_free> key;
    LatticeContext decapsulating;
    Handle<EVP_MD_CTX, EVP_MD_CTX_free> signing{EVP_MD_CTX_new()};
};

bool has_lattices() {
    static const bool has = LatticeContext(EVP_PKEY_CTX_new_from_name(nullptr, "ML-KEM-768", nullptr)) != nullptr;
    ERR_clear_error();
    return has;
}

Lattice::Lattice(const char* name, ByteView value, const char* part) : state_(std::make_unique<State>()) {
    const LatticeContext context(EVP_PKEY_CTX_new_from_name(nullptr, name, nullptr));
    if (!context) throw std::runtime_error(std::string(OpenSSL_version(OPENSSL_VERSION)) + " has no " + name);
    std::array parameters{
        OSSL_PARAM_construct_octet_string(part, const_cast<std::uint8_t*>(value.data()), value.size()),
        OSSL_PARAM_construct_end()};
    EVP_PKEY* key = nullptr;
    require_done(EVP_PKEY_fromdata_init(context.get()));
    require_done(EVP_PKEY_fromdata(context.get(), &key, EVP_PKEY_KEYPAIR, parameters.data()));
    state_->key.reset(key);
}

Lattice::~Lattice() = default;

Bytes Lattice::decapsulate(ByteView ciphertext) {
    if (!state_->decapsulating) {
        state_->decapsulating.reset(EVP_PKEY_CTX_new_from_pkey(nullptr, state_->key.get(), nullptr));
        require_done(EVP_PKEY_decapsulate_init(state_->decapsulating.get(), nullptr));
    }
    Bytes secret(32);
    std::size_t size = secret.size();
    require_done(
        EVP_PKEY_decapsulate(state_->decapsulating.get(), secret.data(), &size, ciphertext.data(), ciphertext.size()));
    return secret;
}

Bytes Lattice::sign(ByteView message) {
    Bytes signature(static_cast<std::size_t>(EVP_PKEY_get_size(state_->key.get())));
    std::size_t size = signature.size();
    require_done(
        EVP_DigestSignInit_ex(state_->signing.get(), nullptr, nullptr, nullptr, nullptr, state_->key.get(), nullptr));
    require_done(EVP_DigestSign(state_->signing.get(), signature.data(), &size, message.data(), message.size()));
    return signature;
}

bool Lattice::verify(ByteView message, ByteView signature) {
    require_done(
        EVP_DigestVerifyInit_ex(state_->signing.get(), nullptr, nullptr, nullptr, nullptr, state_->key.get(), nullptr));
    return EVP_DigestVerify(state_->signing.get(), signature.data(), signature.size(), message.data(),
                            message.size()) == 1;
}

} // namespace clhsm::reference

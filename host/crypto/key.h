#pragma once

#include "host/crypto/library.h"
#include "support/spares.h"

#include <openssl/param_build.h>
#include <openssl/x509.h>

namespace clhsm::host {

// A public key, with or without its private half, as OpenSSL holds it. It never changes, so threads can share it.
class Key {
public:
    explicit Key(Pkey handle) : handle_(std::move(handle)) {}
    Key(const Key&) = delete;
    Key& operator=(const Key&) = delete;
    virtual ~Key() = default;

    virtual EVP_PKEY* handle() const { return handle_.get(); }
    // For OpenSSL contexts on this key. Setting them up for each call would add a fifth to a lone one, and take
    // OpenSSL's global locks.
    Spares& spares() const { return spares_; }
    // A new context, started by a function such as EVP_PKEY_sign_init.
    PkeyContext context(int (*start)(EVP_PKEY_CTX*)) const;

    // One of the numbers of an RSA, DSA or DH key, by OpenSSL's name and big-endian. Empty if it has none such.
    Secret number(const char* name) const;
    virtual Bytes public_key_info() const;
    // PKCS#8, in DER.
    virtual Secret private_key_info() const;
    // The same, with its seed alone if it has one.
    virtual Secret short_private_key_info() const { return private_key_info(); }

private:
    Pkey handle_;
    mutable Spares spares_;
};

using KeyPointer = std::shared_ptr<const Key>;

using PrivateKeyInfo = Handle<PKCS8_PRIV_KEY_INFO, PKCS8_PRIV_KEY_INFO_free>;

// Zeros may follow the encoding, as a cipher with no padding leaves them. Null if it is no PKCS#8.
PrivateKeyInfo decode_private_key_info(ByteView der);
// Throws InvalidKey.
Pkey read_private_key_info(ByteView der);

BigNumber secret_number(ByteView big_endian);

// Gathers a key's parts for OpenSSL. It keeps pointers to the bytes and text that it is given.
class KeyBuilder {
public:
    KeyBuilder();
    KeyBuilder& number(const char* name, ByteView big_endian);
    KeyBuilder& bytes(const char* name, ByteView bytes);
    KeyBuilder& text(const char* name, const char* text);
    // Throws InvalidKey.
    Pkey build(const char* algorithm);

private:
    Handle<OSSL_PARAM_BLD, OSSL_PARAM_BLD_free> builder_;
    std::vector<BigNumber> numbers_;
};

} // namespace clhsm::host

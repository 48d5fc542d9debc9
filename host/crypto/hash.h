// Hashes and what is built on them, through OpenSSL. An object keeps its context, so reuse it.
#pragma once

#include "host/crypto/library.h"

#include <openssl/kdf.h>

namespace clhsm::host {

enum class Hash { sha1, sha224, sha256, sha384, sha512 };

std::size_t digest_size(Hash hash);

class Hasher {
public:
    explicit Hasher(Hash hash);
    Hasher& update(ByteView bytes);
    // Also starts the next message.
    Bytes finish();

private:
    Hash hash_;
    Handle<EVP_MD_CTX, EVP_MD_CTX_free> context_;
};

class Hmac {
public:
    explicit Hmac(Hash hash);
    Secret compute(ByteView key, std::initializer_list<ByteView> parts);

private:
    Hash hash_;
    Handle<EVP_MAC_CTX, EVP_MAC_CTX_free> context_;
};

// SEC 1 section 3.6.1. Give one object either always empty shared info or never: OpenSSL 3.0 ignores an empty one.
class X963Kdf {
public:
    explicit X963Kdf(Hash hash);
    void derive(ByteView secret, ByteView shared_info, ByteSpan output);

private:
    Handle<EVP_KDF_CTX, EVP_KDF_CTX_free> context_;
};

} // namespace clhsm::host

// Hashes and the KDFs on them, through OpenSSL. An object keeps its context, so reuse it.
#pragma once

#include "host/crypto/library.h"

#include <openssl/kdf.h>

namespace clhsm::host {

enum class Hash {
    sha1,
    sha224,
    sha256,
    sha384,
    sha512,
    sha512_224,
    sha512_256,
    sha3_224,
    sha3_256,
    sha3_384,
    sha3_512,
    shake128, // as hashes, of 32 and 64 bytes
    shake256
};
constexpr std::size_t hash_count = 13;

const char* name_of(Hash hash);
std::size_t digest_size(Hash hash);

class Hasher {
public:
    explicit Hasher(Hash hash) : Hasher(hash, digest_size(hash)) {}
    // Only SHAKE has another size than its usual one.
    Hasher(Hash hash, std::size_t size);
    Hasher& update(ByteView bytes);
    // These also start the next message.
    void finish(ByteSpan digest);
    Bytes finish();

    std::size_t size() const { return size_; }

private:
    Hash hash_;
    std::size_t size_;
    DigestContext context_;
};

Secret shake256(std::initializer_list<ByteView> parts, std::size_t size);

// RFC 8018 section 5.2, with HMAC.
Secret pbkdf2(Hash hash, ByteView password, ByteView salt, std::size_t iterations, std::size_t size);

// SEC 1 section 3.6.1. Give one object either always empty shared info or never: OpenSSL 3.0 ignores an empty one.
class X963Kdf {
public:
    explicit X963Kdf(Hash hash);
    void derive(ByteView secret, ByteView shared_info, ByteSpan output);

private:
    Handle<EVP_KDF_CTX, EVP_KDF_CTX_free> context_;
};

} // namespace clhsm::host

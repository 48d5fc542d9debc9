// HMAC-SHA-256 for a key that serves only a message or two. Through EVP, setting one up takes a search by name and a
// dozen allocations, which cost several times what the hashing does.
#pragma once

#include "support/bytes.h"

#include <openssl/sha.h>

namespace clhsm::host {

class HmacSha256 {
public:
    // The key has at most 64 bytes.
    explicit HmacSha256(ByteView key);
    HmacSha256(const HmacSha256&) = delete;
    HmacSha256& operator=(const HmacSha256&) = delete;
    ~HmacSha256() { wipe(&states_, sizeof states_); }

    void update(ByteView bytes);
    // The next update starts another message under the same key.
    void finish(std::span<std::uint8_t, SHA256_DIGEST_LENGTH> tag);

private:
    struct {
        SHA256_CTX inner, outer, running;
    } states_{};
};

} // namespace clhsm::host

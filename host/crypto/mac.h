#pragma once

#include "host/crypto/cipher.h"
#include "host/crypto/hash.h"

namespace clhsm::host {

// HMAC, CMAC or GMAC, through OpenSSL.
class Mac {
public:
    Mac(Hash hash, ByteView key);
    Mac(BlockCipher cipher, ByteView key);
    // GMAC, for one message.
    Mac(ByteView aes_key, ByteView iv);

    Mac& rekey(ByteView key);
    // Drops the message so far.
    void restart() { is_finished_ = true; }
    Mac& update(ByteView bytes);
    // The next update starts another message under the same key.
    void finish(ByteSpan tag);
    Secret finish();

    std::size_t size() const { return size_; }

private:
    void restart_if_finished();

    std::size_t size_;
    Handle<EVP_MAC_CTX, EVP_MAC_CTX_free> context_;
    bool is_finished_ = false;
};

} // namespace clhsm::host

#pragma once

#include "host/crypto/blocks.h"

namespace clhsm::host {

// AES in counter mode where only the counter block's last bytes count, and wrap around (SP 800-38A appendix B.1).
// OpenSSL's own counter mode always carries through all sixteen.
class AesCtr {
public:
    AesCtr(std::size_t key_size, std::size_t counter_size)
        : counter_size_(counter_size), aes_(BlockCipher::aes, Mode::ecb, Direction::encrypt, Bytes(key_size)) {}
    void apply(ByteView key, ByteView first_counter, ByteView input, ByteSpan output);

private:
    std::size_t counter_size_;
    Blocks aes_;
};

} // namespace clhsm::host

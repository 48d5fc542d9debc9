#pragma once

#include "host/crypto/library.h"

namespace clhsm::host {

constexpr std::size_t aes_block_size = 16;

// AES in counter mode where only the counter block's last bytes count (SP 800-38A appendix B.1). OpenSSL's own
// counter mode always carries through all sixteen.
class AesCtr {
public:
    AesCtr(std::size_t key_size, std::size_t counter_size);
    void apply(ByteView key, ByteView first_counter, ByteView input, ByteSpan output);

private:
    std::size_t counter_size_;
    CipherContext context_;
};

} // namespace clhsm::host

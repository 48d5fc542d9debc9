// What OpenSSL does not offer of Rijndael: a key's schedule, and blocks of 256 bits. Nothing here has a table.
#pragma once

#include "support/bytes.h"

#include <array>

namespace clhsm::host {

// FIPS 197 section 5.2.
Secret aes_round_keys(ByteView key);

// With a key and a block of 256 bits each.
class Rijndael256 {
public:
    using Block = std::array<std::uint8_t, 32>;

    void rekey(const Block& key);
    void encrypt(Block& block) const;

private:
    Secret schedule_;
};

} // namespace clhsm::host

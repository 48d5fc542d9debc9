// The block ciphers, through OpenSSL.
#pragma once

#include "host/crypto/library.h"

namespace clhsm::host {

enum class BlockCipher { aes, triple_des };
enum class Mode { ecb, cbc, ctr, gcm, cbc_pad, key_wrap, key_wrap_pad };
enum class Direction { encrypt, decrypt };

constexpr std::size_t aes_block_size = 16;

constexpr std::size_t block_size_of(BlockCipher cipher) { return cipher == BlockCipher::aes ? aes_block_size : 8; }

// For ECB, CBC, CTR and GCM. The last two are AES's alone.
const EVP_CIPHER* algorithm_of(BlockCipher cipher, Mode mode, std::size_t key_size);

// One of those modes, with no padding and no buffering.
class Blocks {
public:
    Blocks(BlockCipher cipher, Mode mode, Direction direction, ByteView key, ByteView iv = {});
    Blocks(const Blocks& other);
    Blocks(Blocks&&) = default;
    Blocks& operator=(const Blocks&) = delete;

    // The key must keep its size.
    void rekey(ByteView key);
    // ECB and CBC take whole blocks. The output may be the input.
    void run(ByteView input, std::uint8_t* output);

    EVP_CIPHER_CTX* context() const { return context_.get(); }

private:
    CipherContext context_;
};

} // namespace clhsm::host

// The block ciphers, through OpenSSL.
#pragma once

#include "host/crypto/library.h"

namespace clhsm::host {

enum class BlockCipher { aes, triple_des };
enum class Mode { ecb, cbc, ctr, gcm, ofb, cfb8, cfb128, cbc_pad, key_wrap, key_wrap_pad };
enum class Direction { encrypt, decrypt };

constexpr std::size_t aes_block_size = 16;

constexpr std::size_t block_size_of(BlockCipher cipher) { return cipher == BlockCipher::aes ? aes_block_size : 8; }

constexpr bool is_feedback(Mode mode) { return mode == Mode::ofb || mode == Mode::cfb8 || mode == Mode::cfb128; }
// Whether even its decryption runs the block cipher only forwards.
constexpr bool is_stream(Mode mode) { return mode == Mode::ctr || mode == Mode::gcm || is_feedback(mode); }

// For the modes up to CFB. Triple DES has only ECB and CBC.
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

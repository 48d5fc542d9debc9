#include "host/crypto/blocks.h"

#include <openssl/core_names.h>

#include <array>
#include <string>

namespace clhsm::host {

const EVP_CIPHER* algorithm_of(BlockCipher cipher, Mode mode, std::size_t key_size) {
    constexpr std::array families{"AES-128-", "AES-192-", "AES-256-", "DES-EDE-", "DES-EDE3-"};
    constexpr std::array modes{"ECB", "CBC", "CTR", "GCM", "OFB", "CFB8", "CFB"};
    static const auto fetched = [&] {
        const ErrorQueueScope errors; // triple DES lacks some
        std::array<std::array<const EVP_CIPHER*, modes.size()>, families.size()> all{};
        for (std::size_t f = 0; f < families.size(); f++) {
            for (std::size_t m = 0; m < modes.size(); m++)
                all[f][m] = EVP_CIPHER_fetch(crypto_context(), (std::string(families[f]) + modes[m]).c_str(), nullptr);
        }
        return all;
    }();
    const std::size_t family = key_size / 8 - 2 + (cipher == BlockCipher::aes ? 0 : 3);
    const EVP_CIPHER* found = require(fetched.at(family).at(static_cast<std::size_t>(mode)), "load a cipher");
    if (static_cast<std::size_t>(EVP_CIPHER_get_key_length(found)) != key_size)
        throw std::logic_error("a cipher's key has the wrong size");
    return found;
}

Blocks::Blocks(BlockCipher cipher, Mode mode, Direction direction, ByteView key, ByteView iv)
    : context_(require(EVP_CIPHER_CTX_new(), "allocate a cipher")) {
    const EVP_CIPHER* algorithm = algorithm_of(cipher, mode, key.size());
    const int encrypts = direction == Direction::encrypt ? 1 : 0;
    if (mode == Mode::gcm) { // OpenSSL must have the IV's length before the IV
        std::size_t size = iv.size();
        const std::array parameters{OSSL_PARAM_construct_size_t(OSSL_CIPHER_PARAM_AEAD_IVLEN, &size),
                                    OSSL_PARAM_construct_end()};
        require(EVP_CipherInit_ex2(context(), std::exchange(algorithm, nullptr), nullptr, nullptr, encrypts,
                                   parameters.data()),
                "set up a cipher");
    }
    require(EVP_CipherInit_ex2(context(), algorithm, key.data(), iv.data(), encrypts, nullptr), "set up a cipher");
    // Only decryption holds a block back for padding.
    if (encrypts == 0 && mode != Mode::gcm) require(EVP_CIPHER_CTX_set_padding(context(), 0), "set up a cipher");
}

Blocks::Blocks(const Blocks& other) : context_(require(EVP_CIPHER_CTX_new(), "allocate a cipher")) {
    require(EVP_CIPHER_CTX_copy(context(), other.context()), "copy a cipher");
}

void Blocks::rekey(ByteView key) {
    require(EVP_CipherInit_ex2(context(), nullptr, key.data(), nullptr, -1, nullptr), "set a cipher's key");
}

void Blocks::run(ByteView input, std::uint8_t* output) {
    constexpr std::size_t most_at_once = std::size_t{1} << 30;
    for (std::size_t done = 0; done < input.size(); done += most_at_once) {
        int written = 0;
        require(EVP_CipherUpdate(context(), output + done, &written, &input[done],
                                 static_cast<int>(std::min(most_at_once, input.size() - done))),
                "run a cipher");
    }
}

} // namespace clhsm::host

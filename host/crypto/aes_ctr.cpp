#include "host/crypto/aes_ctr.h"

#include <array>

namespace clhsm::host {

AesCtr::AesCtr(std::size_t key_size, std::size_t counter_size)
    : counter_size_(counter_size), context_(require(EVP_CIPHER_CTX_new(), "allocate a cipher")) {
    const auto fetch = [](const char* name) {
        return require(EVP_CIPHER_fetch(crypto_context(), name, nullptr), "load AES");
    };
    static const std::array<const EVP_CIPHER*, 3> ciphers{fetch("AES-128-ECB"), fetch("AES-192-ECB"),
                                                          fetch("AES-256-ECB")};
    require(EVP_EncryptInit_ex2(context_.get(), ciphers.at(key_size / 8 - 2), nullptr, nullptr, nullptr), "set up AES");
}

void AesCtr::apply(ByteView key, ByteView first_counter, ByteView input, ByteSpan output) {
    require(EVP_EncryptInit_ex2(context_.get(), nullptr, key.data(), nullptr, nullptr), "set an AES key");
    Secret counter = to_secret(first_counter);
    Secret stream;
    for (std::size_t position = 0; position < input.size(); position += stream.size()) {
        const std::size_t size = std::min<std::size_t>(input.size() - position, 4096);
        stream.resize((size + aes_block_size - 1) / aes_block_size * aes_block_size);
        for (std::size_t block = 0; block < stream.size(); block += aes_block_size) {
            std::copy(counter.begin(), counter.end(), &stream[block]);
            unsigned carry = 1; // with no early exit, since a derived counter is secret
            for (std::size_t i = 1; i <= counter_size_; i++) {
                carry += counter[aes_block_size - i];
                counter[aes_block_size - i] = static_cast<std::uint8_t>(carry);
                carry >>= 8;
            }
        }
        int written = 0;
        require(
            EVP_EncryptUpdate(context_.get(), stream.data(), &written, stream.data(), static_cast<int>(stream.size())),
            "run AES");
        for (std::size_t i = 0; i < size; i++) output[position + i] = input[position + i] ^ stream[i];
    }
}

} // namespace clhsm::host

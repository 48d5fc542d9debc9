#include "host/crypto/hmac_sha256.h"

#include "host/crypto/library.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace clhsm::host {

HmacSha256::HmacSha256(ByteView key) {
    if (key.size() > SHA256_CBLOCK) throw std::logic_error("an HMAC key is longer than a block");
    const auto start = [&](SHA256_CTX& state, std::uint8_t pad) {
        std::array<std::uint8_t, SHA256_CBLOCK> block{};
        block.fill(pad);
        for (std::size_t i = 0; i < key.size(); i++) block[i] ^= key[i];
        const int result = SHA256_Init(&state) & SHA256_Update(&state, block.data(), block.size());
        wipe(block.data(), block.size());
        require(result, "start a MAC");
    };
    start(states_.inner, 0x36);
    start(states_.outer, 0x5c);
    states_.running = states_.inner;
}

void HmacSha256::update(ByteView bytes) {
    require(SHA256_Update(&states_.running, bytes.data(), bytes.size()), "run a MAC");
}

void HmacSha256::finish(std::span<std::uint8_t, SHA256_DIGEST_LENGTH> tag) {
    require(SHA256_Final(tag.data(), &states_.running), "finish a MAC");
    states_.running = states_.outer;
    update(tag);
    require(SHA256_Final(tag.data(), &states_.running), "finish a MAC");
    states_.running = states_.inner;
}

} // namespace clhsm::host

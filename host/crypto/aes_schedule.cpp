#include "host/crypto/aes_schedule.h"

#include <utility>

namespace clhsm::host {
namespace {

unsigned times(unsigned a, unsigned b) {
    unsigned product = 0;
    for (int bit = 7; bit >= 0; bit--) product = (product << 1 ^ (product >> 7) * 0x11b) ^ (b >> bit & 1) * a;
    return product;
}

std::uint8_t substitute(unsigned byte) {
    unsigned inverse = 1;
    for (int i = 0; i < 7; i++) { // byte^(2 + 4 + ... + 128)
        byte = times(byte, byte);
        inverse = times(inverse, byte);
    }
    const unsigned spread = inverse ^ inverse << 1 ^ inverse << 2 ^ inverse << 3 ^ inverse << 4;
    return static_cast<std::uint8_t>(spread ^ spread >> 8 ^ 0x63);
}

} // namespace

Secret aes_round_keys(ByteView key) {
    const std::size_t rounds = key.size() / 4 + 6;
    Secret schedule = to_secret(key);
    schedule.resize((rounds + 1) * 16);
    unsigned round_constant = 1;
    for (std::size_t word = key.size(); word < schedule.size(); word += 4) {
        const bool starts_round = word % key.size() == 0;
        const bool is_substituted = starts_round || (key.size() == 32 && word % 32 == 16);
        for (std::size_t i = 0; i < 4; i++) {
            const std::uint8_t before = schedule[word - 4 + (starts_round ? (i + 1) % 4 : i)];
            schedule[word + i] = schedule[word + i - key.size()] ^ (is_substituted ? substitute(before) : before);
        }
        if (starts_round)
            schedule[word] ^= static_cast<std::uint8_t>(std::exchange(round_constant, times(round_constant, 2)));
    }
    return schedule;
}

} // namespace clhsm::host

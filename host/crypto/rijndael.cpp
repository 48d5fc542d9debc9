#include "host/crypto/rijndael.h"

#include <utility>

namespace clhsm::host {
namespace {

// Elements of GF(2^8), side by side.
using Elements [[gnu::vector_size(16)]] = std::uint8_t;
using SignedElements [[gnu::vector_size(16)]] = std::int8_t;

Elements top_bits(Elements a) { return reinterpret_cast<Elements>(reinterpret_cast<SignedElements>(a) >> 7); }

Elements doubled(Elements a) { return (a + a) ^ (top_bits(a) & 0x1b); }

Elements times(Elements a, Elements b) {
    Elements product{};
    for (int bit = 0; bit < 8; bit++, b += b) product = doubled(product) ^ (top_bits(b) & a);
    return product;
}

// FIPS 197 section 5.1.1. The inverse is the 254th power.
Elements substitute(Elements a) {
    const Elements second = times(a, a);
    const Elements third = times(second, a);
    const Elements sixth = times(third, third);
    const Elements twelfth = times(sixth, sixth);
    Elements power = times(twelfth, third);
    for (int i = 0; i < 4; i++) power = times(power, power);
    Elements turning = times(times(power, twelfth), second);

    Elements sum = turning ^ 0x63;
    for (int i = 0; i < 4; i++) sum ^= turning = turning << 1 | turning >> 7;
    return sum;
}

Secret expand(ByteView key, std::size_t size) {
    Secret schedule = to_secret(key);
    schedule.resize(size);
    Elements round_constant{1};
    for (std::size_t word = key.size(); word < size; word += 4) {
        const bool starts_round = word % key.size() == 0;
        Elements added{};
        for (std::size_t i = 0; i < 4; i++) added[i] = schedule[word - 4 + (starts_round ? (i + 1) % 4 : i)];
        if (starts_round || (key.size() == 32 && word % 32 == 16)) added = substitute(added);
        if (starts_round) added ^= std::exchange(round_constant, doubled(round_constant));
        for (std::size_t i = 0; i < 4; i++) schedule[word + i] = schedule[word + i - key.size()] ^ added[i];
    }
    return schedule;
}

constexpr std::size_t wide_rounds = 14;

} // namespace

Secret aes_round_keys(ByteView key) { return expand(key, (key.size() / 4 + 7) * 16); }

void Rijndael256::rekey(const Block& key) { schedule_ = expand(key, (wide_rounds + 1) * sizeof(Block)); }

void Rijndael256::encrypt(Block& block) const {
    constexpr std::array<std::size_t, 4> row_shifts{0, 1, 3, 4};
    std::array<Elements, 2> halves{};
    for (std::size_t round = 0; round < wide_rounds; round++) {
        for (std::size_t i = 0; i < block.size(); i++) block[i] ^= schedule_[round * block.size() + i];
        for (std::size_t i = 0; i < block.size(); i++) halves[i / 16][i % 16] = block[(i + 4 * row_shifts[i % 4]) % 32];
        for (Elements& half : halves) {
            half = substitute(half);
            if (round + 1 == wide_rounds) continue;
            const auto from_below = [](Elements column, std::size_t rows) {
                Elements moved{};
                for (std::size_t i = 0; i < 16; i++) moved[i] = column[i / 4 * 4 + (i + rows) % 4];
                return moved;
            };
            const Elements pairs = half ^ from_below(half, 1);
            half = doubled(pairs) ^ from_below(half, 1) ^ from_below(pairs, 2);
        }
        std::memcpy(block.data(), halves.data(), block.size());
    }
    for (std::size_t i = 0; i < block.size(); i++) block[i] ^= schedule_[wide_rounds * block.size() + i];
    wipe(halves.data(), sizeof halves);
}

} // namespace clhsm::host

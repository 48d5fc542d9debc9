#include "clients/rsu/format/linkage.h"

#include "clients/rsu/format/hashing.h"

namespace clhsm::rsu {
namespace {

void put_number(std::uint64_t value, ByteSpan target) {
    for (auto byte = target.rbegin(); byte != target.rend(); ++byte, value >>= 8)
        *byte = static_cast<std::uint8_t>(value);
}

} // namespace

LinkageEntry evolved(LinkageEntry entry, std::size_t periods, LinkageOrder order) {
    for (std::size_t i = 0; i < entry.seed_count; i++) {
        LinkageSeed& seed = entry.seeds.at(i);
        std::array<std::uint8_t, 32> input{};
        put_number(entry.authorities.at(i), std::span(input).first(2));
        for (std::size_t step = 0; step < periods; step++) {
            std::ranges::copy(seed, &input[2]);
            const ShortBytes hash = hash_of(32, input);
            std::copy_n(&hash.bytes[order == LinkageOrder::front ? 0 : 16], seed.size(), seed.begin());
        }
    }
    return entry;
}

LinkageExpander::LinkageExpander() {
    require_openssl(aes_ && EVP_EncryptInit_ex(aes_.get(), EVP_aes_128_ecb(), nullptr, nullptr, nullptr) == 1);
}

void LinkageExpander::expand(const LinkageEntry& entry, LinkageOrder order, std::uint32_t first,
                             std::span<LinkageValue> values) {
    const std::size_t number_at = order == LinkageOrder::front ? 0 : 10;
    const std::size_t value_at = order == LinkageOrder::front ? 0 : 7;
    std::ranges::fill(values, LinkageValue{});
    for (std::size_t i = 0; i < entry.seed_count; i++) {
        for (std::size_t j = 0; j < values.size(); j++) {
            blocks_.at(j) = {};
            put_number(std::uint64_t{entry.authorities.at(i)} << 32 | (first + j),
                       std::span(blocks_[j]).subspan(number_at, 6));
        }
        int size = static_cast<int>(sizeof(LinkageSeed) * values.size());
        require_openssl(EVP_EncryptInit_ex(aes_.get(), nullptr, nullptr, entry.seeds.at(i).data(), nullptr) == 1 &&
                        EVP_EncryptUpdate(aes_.get(), encrypted_[0].data(), &size, blocks_[0].data(), size) == 1);
        for (std::size_t j = 0; j < values.size(); j++) {
            for (std::size_t k = 0; k < sizeof(LinkageValue); k++)
                values[j][k] ^= static_cast<std::uint8_t>(blocks_[j][value_at + k] ^ encrypted_[j][value_at + k]);
        }
    }
}

} // namespace clhsm::rsu

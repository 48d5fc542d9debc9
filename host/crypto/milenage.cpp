#include "host/crypto/aka.h"

#include <optional>

namespace clhsm::host {
namespace {

// The more significant half first.
struct Block {
    std::uint64_t high = 0;
    std::uint64_t low = 0;

    static Block from(ByteView bytes) {
        std::array<std::uint64_t, 2> halves{};
        std::memcpy(halves.data(), bytes.data(), sizeof halves);
        return {be64toh(halves[0]), be64toh(halves[1])};
    }

    void put(ByteSpan target, std::size_t skipped = 0) const {
        std::array<std::uint64_t, 2> halves{htobe64(high), htobe64(low)};
        std::copy_n(&bytes_of_value(halves)[skipped], target.size(), target.begin());
        wipe(halves.data(), sizeof halves);
    }

    Block operator^(const Block& other) const { return {high ^ other.high, low ^ other.low}; }

    // With no branch, since an operator's constants may be secret.
    Block rotated(unsigned bits) const {
        const std::uint64_t swapped = (high ^ low) & (0 - std::uint64_t{bits >> 6 & 1});
        const std::uint64_t first = high ^ swapped;
        const std::uint64_t second = low ^ swapped;
        bits &= 63;
        return {first << bits | second >> 1 >> (63 - bits), second << bits | first >> 1 >> (63 - bits)};
    }
};

class Milenage final : public AkaFunctions {
public:
    explicit Milenage(ByteView constants) : constants_(to_secret(constants)) {}

    ~Milenage() override {
        wipe(&opc_, sizeof opc_);
        wipe(&temp_, sizeof temp_);
    }

    void start(ByteView key, ByteView operator_key, bool is_derived, ByteView rand) override {
        if (aes_) {
            aes_->rekey(key);
        } else {
            aes_.emplace(BlockCipher::aes, Mode::ecb, Direction::encrypt, key);
        }
        opc_ = Block::from(operator_key);
        if (!is_derived) opc_ = opc_ ^ encrypt(opc_);
        temp_ = encrypt(Block::from(rand) ^ opc_);
    }

    void mac(ByteView sqn_and_amf, bool resynchronises, ByteSpan mac) override {
        std::uint64_t half = 0;
        std::memcpy(&half, sqn_and_amf.data(), sizeof half);
        out(0, {be64toh(half), be64toh(half)}, temp_).put(mac, resynchronises ? 8 : 0);
    }

    void session(ByteSpan res, ByteSpan ck, ByteSpan ik, ByteSpan ak) override {
        const Block second = out(1, temp_, {});
        second.put(ak);
        second.put(res, 8);
        out(2, temp_, {}).put(ck);
        out(3, temp_, {}).put(ik);
    }

    void resynchronisation_mask(ByteView /*mac*/, ByteSpan ak) override { out(4, temp_, {}).put(ak); }

private:
    Block encrypt(const Block& block) {
        block.put(buffer_);
        aes_->run(buffer_, buffer_.data());
        return Block::from(buffer_);
    }

    // OUT1 to OUT5 of section 4.1, counted from 0.
    Block out(std::size_t index, const Block& rotating, const Block& added) {
        const Block constant = Block::from(ByteView(constants_).subspan(index * aes_block_size));
        return encrypt((rotating ^ opc_).rotated(constants_.at(5 * aes_block_size + index)) ^ constant ^ added) ^ opc_;
    }

    Secret constants_;
    std::optional<Blocks> aes_;
    Secret buffer_ = Secret(aes_block_size);
    Block opc_;
    Block temp_;
};

} // namespace

Secret standard_milenage_constants() {
    Secret constants(5 * aes_block_size);
    for (std::size_t index = 1; index < 5; index++)
        constants[index * aes_block_size + 15] = static_cast<std::uint8_t>(1 << (index - 1));
    append(constants, Bytes{64, 0, 32, 64, 96});
    return constants;
}

std::unique_ptr<AkaFunctions> make_milenage(ByteView constants) { return std::make_unique<Milenage>(constants); }

} // namespace clhsm::host

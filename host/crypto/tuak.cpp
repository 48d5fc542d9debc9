#include "host/crypto/aka.h"

#include <bit>

namespace clhsm::host {
namespace {

using Lanes = std::array<std::uint64_t, 25>;

// Keccak-f[1600] (FIPS 202 section 3). TUAK iterates it on the whole state, which OpenSSL does not offer.
void permute(Lanes& a) {
    unsigned generator = 1;
    for (int round = 0; round < 24; round++) {
        std::array<std::uint64_t, 5> row{};
        for (std::size_t x = 0; x < 5; x++) row[x] = a[x] ^ a[x + 5] ^ a[x + 10] ^ a[x + 15] ^ a[x + 20];
        for (std::size_t x = 0; x < 5; x++) { // theta
            const std::uint64_t parity = row[(x + 4) % 5] ^ std::rotl(row[(x + 1) % 5], 1);
            for (std::size_t y = 0; y < 25; y += 5) a[x + y] ^= parity;
        }

        std::uint64_t moving = a[1];
#pragma GCC unroll 24
        for (std::size_t t = 0, x = 1, y = 0; t < 24; t++) { // rho and pi walk the same cycle
            x = std::exchange(y, (2 * x + 3 * y) % 5);
            moving = std::exchange(a[x + 5 * y], std::rotl(moving, static_cast<int>((t + 1) * (t + 2) / 2)));
        }

        for (std::size_t y = 0; y < 25; y += 5) { // chi
            std::copy_n(&a[y], 5, row.begin());
            for (std::size_t x = 0; x < 5; x++) a[x + y] ^= ~row[(x + 1) % 5] & row[(x + 2) % 5];
        }

        for (unsigned j = 0; j < 7; j++) { // iota
            a[0] ^= std::uint64_t{generator & 1} << ((1U << j) - 1);
            generator = generator << 1 ^ (generator >> 7) * 0x171;
        }
    }
}

// Sections 6.1 to 6.5. Every field enters and leaves the state with its bytes reversed.
class Tuak final : public AkaFunctions {
public:
    explicit Tuak(std::size_t iterations) : iterations_(iterations) {}
    ~Tuak() override { wipe(lanes_.data(), sizeof lanes_); }

    void start(ByteView key, ByteView operator_key, bool is_derived, ByteView rand) override {
        key_ = to_secret(key);
        topc_ = to_secret(operator_key);
        rand_.clear();
        if (!is_derived) {
            run(0x00, {});
            take(0, topc_);
        }
        rand_ = to_bytes(rand);
    }

    // In the INSTANCE byte, a length of 8, 16 or 32 bytes stands as that number.
    void mac(ByteView sqn_and_amf, bool resynchronises, ByteSpan mac) override {
        run((resynchronises ? 0x80 : 0x00) | mac.size(), sqn_and_amf);
        take(0, mac);
    }

    void session(ByteSpan res, ByteSpan ck, ByteSpan ik, ByteSpan ak) override {
        run(0x40 | (res.size() & 0x38) | (ck.size() == 32 ? 4 : 0) | (ik.size() == 32 ? 2 : 0), {});
        take(0, res);
        take(32, ck);
        take(64, ik);
        take(96, ak);
    }

    void resynchronisation_mask(ByteView /*mac*/, ByteSpan ak) override {
        run(0xc0, {});
        take(96, ak);
    }

private:
    void put(std::size_t at, ByteView field) {
        for (auto byte = field.rbegin(); byte != field.rend(); ++byte, at++)
            lanes_.at(at / 8) |= std::uint64_t{*byte} << 8 * (at % 8);
    }

    void take(std::size_t at, ByteSpan field) const {
        for (auto byte = field.rbegin(); byte != field.rend(); ++byte, at++)
            *byte = static_cast<std::uint8_t>(lanes_.at(at / 8) >> 8 * (at % 8));
    }

    void run(std::size_t instance, ByteView sqn_and_amf) {
        const auto put_byte = [&](std::size_t at, std::size_t byte) {
            put(at, std::array{static_cast<std::uint8_t>(byte)});
        };
        lanes_ = {};
        put(0, topc_);
        put_byte(32, instance | (key_.size() == 32 ? 1 : 0));
        put(33, bytes_of("TUAK1.0"));
        put(40, rand_);
        put(56, sqn_and_amf);
        put(64, key_);
        put_byte(96, 0x1f);
        put_byte(135, 0x80);
        for (std::size_t i = 0; i < iterations_; i++) permute(lanes_);
    }

    std::size_t iterations_;
    Secret key_;
    Secret topc_;
    Bytes rand_;
    Lanes lanes_{};
};

} // namespace

std::unique_ptr<AkaFunctions> make_tuak(std::size_t iterations) { return std::make_unique<Tuak>(iterations); }

} // namespace clhsm::host

#include "host/crypto/blocks.h"
#include "host/packets/work.h"

namespace clhsm::host {
namespace {

class OpenSslAes final : public PacketImplementation {
public:
    std::string name() const override { return std::string("OpenSSL ") + OpenSSL_version(OPENSSL_VERSION_STRING); }

    bool takes(Algorithm algorithm, std::uint32_t /*bits*/) const override {
        return is_aes(algorithm) && algorithm != Algorithm::nia5;
    }

    void run(Algorithm algorithm, std::span<const Work> works) override {
        Context& context = contexts_.at(algorithm == Algorithm::nea2 ? 0 : algorithm == Algorithm::nea5 ? 1 : 2);
        if (!context.aes) {
            context.aes.emplace(BlockCipher::aes, is_mac(algorithm) ? Mode::cbc : Mode::ctr, Direction::encrypt,
                                Bytes(facts_of(algorithm).key_size), zeros);
        }
        context.is_used = true;
        const PacketKey* key = nullptr;
        for (const Work& work : works) {
            const bool is_new_key = std::exchange(key, work.key) != work.key;
            start(*context.aes, is_new_key ? key->schedule.data() : nullptr,
                  is_mac(algorithm) ? zeros.data() : work.iv.data());
            if (is_mac(algorithm)) {
                cmac(*context.aes, work);
            } else {
                context.aes->run({work.from, work.size()}, work.to);
            }
        }
    }

    void wipe_traces() override {
        scratch_.wipe_used();
        for (Context& context : contexts_) {
            if (std::exchange(context.is_used, false) && context.aes) start(*context.aes, zeros.data(), zeros.data());
        }
    }

private:
    struct Context {
        std::optional<Blocks> aes;
        bool is_used = false;
    };

    static constexpr std::array<std::uint8_t, 32> zeros{};

    static void start(Blocks& aes, const std::uint8_t* key, const std::uint8_t* iv) {
        require(EVP_EncryptInit_ex2(aes.context(), nullptr, key, iv, nullptr), "set a packet's key");
    }

    // OpenSSL's own CMAC takes only whole bytes.
    void cmac(Blocks& cbc, const Work& work) {
        constexpr std::size_t prefix = 8;
        const std::size_t bits = 8 * prefix + work.bits;
        const std::size_t size = (bits + 127) / 128 * aes_block_size;
        std::uint8_t* message = scratch_.take(size);
        std::uint8_t* last = message + size - aes_block_size;
        std::fill_n(last, aes_block_size, 0);
        std::copy_n(work.from, work.size(), std::copy_n(work.iv.begin(), prefix, message));
        message[prefix + work.size() - 1] &= last_byte_mask(bits);
        const bool is_padded = bits % 128 != 0;
        if (is_padded) message[bits / 8] |= static_cast<std::uint8_t>(0x80U >> bits % 8);
        for (std::size_t i = 0; i < aes_block_size; i++)
            last[i] ^= work.key->cmac_subkeys[(is_padded ? aes_block_size : 0) + i];
        cbc.run({message, size}, message);
        std::copy_n(last, aes_block_size, work.to);
    }

    std::array<Context, 3> contexts_;
    Scratch scratch_;
};

} // namespace

std::unique_ptr<PacketImplementation> make_openssl_aes() { return std::make_unique<OpenSslAes>(); }

} // namespace clhsm::host

#include "host/crypto/cipher.h"

#include <openssl/modes.h>

#include <array>

namespace clhsm::host {
namespace {

std::optional<std::size_t> deliver(const std::optional<Secret>& result, ByteSpan output) {
    if (!result) return std::nullopt;
    if (result->size() <= output.size()) std::copy(result->begin(), result->end(), output.begin());
    return result->size();
}

// How many bytes of PKCS#7 padding end the block, or 0. Where a wrong byte lies does not show in the time.
std::size_t padding_of(ByteView block) {
    const std::uint32_t claimed = block.back();
    std::uint32_t wrong = (static_cast<std::uint32_t>(block.size()) - claimed) >> 8;
    for (std::uint32_t i = 0; i < block.size(); i++)
        wrong |= (block[block.size() - 1 - i] ^ claimed) & (i - claimed) >> 8;
    return wrong == 0 ? claimed : 0;
}

// How many bytes fit before a counter overflows its bits.
std::uint64_t counter_room(const CipherScheme& scheme) {
    std::uint64_t blocks_after_first = 0;
    for (std::size_t bit = 0; bit < scheme.counter_bits; bit++) {
        if ((scheme.iv.at(aes_block_size - 1 - bit / 8) >> bit % 8 & 1) != 0) continue;
        if (bit >= 58) return UINT64_MAX;
        blocks_after_first |= std::uint64_t{1} << bit;
    }
    return (blocks_after_first + 1) * aes_block_size;
}

class Chained final : public Cipher {
public:
    Chained(const CipherScheme& scheme, Direction direction, ByteView key)
        : shape_{scheme.cipher, scheme.mode},
          direction_(direction),
          block_(block_size_of(scheme.cipher)),
          blocks_(scheme.cipher, scheme.mode == Mode::ecb ? Mode::ecb : Mode::cbc, direction, key, scheme.iv) {}

    std::optional<std::size_t> part_size(std::size_t input_size) const override { return ready(input_size); }

    void update(ByteView input, ByteSpan output) override {
        Secret joined;
        const std::size_t size = ready(input.size());
        if (!pending_.empty()) input = joined = join<Secret>({pending_, input});
        pending_ = to_secret(input.subspan(size));
        blocks_.run(input.first(size), output.data());
    }

    std::optional<std::size_t> final_size(std::size_t input_size) const override {
        return result_size(shape_, direction_, pending_.size() + input_size);
    }

    std::optional<std::size_t> finish(ByteView input, ByteSpan output) override {
        const std::size_t size = final_size(input.size()).value();
        if (strips_padding()) return deliver(unpadded(input, size > output.size()), output);
        if (size > output.size()) return size;
        const std::size_t done = ready(input.size());
        update(input, output);
        pending_.resize(size - done, static_cast<std::uint8_t>(block_ - pending_.size()));
        blocks_.run(pending_, output.data() + done);
        return size;
    }

private:
    bool strips_padding() const { return shape_.mode == Mode::cbc_pad && direction_ == Direction::decrypt; }

    // The last block may be padding, so it waits for the end.
    std::size_t ready(std::size_t input_size) const {
        const std::size_t total = pending_.size() + input_size;
        return (total - (strips_padding() && total > 0 ? 1 : 0)) / block_ * block_;
    }

    std::optional<Secret> unpadded(ByteView input, bool may_run_again) {
        auto text = join<Secret>({pending_, input});
        may_run_again ? Blocks(blocks_).run(text, text.data()) : blocks_.run(text, text.data());
        const std::size_t padding = padding_of(ByteView(text).last(block_));
        if (padding == 0) return std::nullopt;
        text.resize(text.size() - padding);
        return text;
    }

    CipherScheme shape_;
    Direction direction_;
    std::size_t block_;
    Blocks blocks_;
    Secret pending_;
};

// CTR, OFB, CFB, and GCM's encryption.
class Streaming final : public Cipher {
public:
    Streaming(Blocks blocks, std::uint64_t room, std::size_t tag_size)
        : blocks_(std::move(blocks)), room_(room), tag_size_(tag_size) {}

    std::optional<std::size_t> part_size(std::size_t input_size) const override {
        return input_size <= room_ ? std::optional(input_size) : std::nullopt;
    }

    void update(ByteView input, ByteSpan output) override {
        room_ -= input.size();
        blocks_.run(input, output.data());
    }

    std::optional<std::size_t> final_size(std::size_t input_size) const override {
        return input_size <= room_ ? std::optional(input_size + tag_size_) : std::nullopt;
    }

    std::optional<std::size_t> finish(ByteView input, ByteSpan output) override {
        const std::size_t size = input.size() + tag_size_;
        if (size > output.size()) return size;
        update(input, output);
        if (tag_size_ == 0) return size;
        int written = 0;
        std::uint8_t* tag = &output[input.size()];
        require(EVP_CipherFinal_ex(blocks_.context(), tag, &written), "finish GCM");
        require(EVP_CIPHER_CTX_ctrl(blocks_.context(), EVP_CTRL_AEAD_GET_TAG, static_cast<int>(tag_size_), tag),
                "read a tag");
        return size;
    }

private:
    Blocks blocks_;
    std::uint64_t room_;
    std::size_t tag_size_;
};

// The key wraps, and GCM's decryption.
class Holding final : public Cipher {
public:
    Holding(Blocks blocks, const CipherScheme& scheme, Direction direction)
        : blocks_(std::move(blocks)), scheme_{scheme.cipher, scheme.mode, scheme.iv}, direction_(direction) {
        scheme_.tag_size = scheme.tag_size;
    }

    std::optional<std::size_t> part_size(std::size_t input_size) const override {
        return held_.size() + input_size <= max_held_size + aes_block_size ? std::optional<std::size_t>(0)
                                                                           : std::nullopt;
    }

    void update(ByteView input, ByteSpan /*output*/) override { append(held_, input); }

    std::optional<std::size_t> final_size(std::size_t input_size) const override {
        return result_size(scheme_, direction_, held_.size() + input_size);
    }

    std::optional<std::size_t> finish(ByteView input, ByteSpan output) override {
        auto text = join<Secret>({held_, input});
        if (scheme_.mode != Mode::gcm)
            return deliver(run_key_wrap(blocks_, direction_, scheme_.mode == Mode::key_wrap_pad, scheme_.iv, text),
                           output);

        const std::size_t size = text.size() - scheme_.tag_size;
        if (size > output.size()) return size;
        require(EVP_CIPHER_CTX_ctrl(blocks_.context(), EVP_CTRL_AEAD_SET_TAG, static_cast<int>(scheme_.tag_size),
                                    &text[size]),
                "set a tag");
        blocks_.run(ByteView(text).first(size), text.data());
        int written = 0;
        if (EVP_CipherFinal_ex(blocks_.context(), &text[size], &written) != 1) return std::nullopt;
        std::copy_n(text.begin(), size, output.begin());
        return size;
    }

private:
    Blocks blocks_;
    CipherScheme scheme_;
    Direction direction_;
    Secret held_;
};

} // namespace

std::optional<std::size_t> result_size(const CipherScheme& scheme, Direction direction, std::size_t size) {
    const std::size_t block = block_size_of(scheme.cipher);
    const bool encrypts = direction == Direction::encrypt;
    const auto only_if = [](bool fits, std::size_t result) { return fits ? std::optional(result) : std::nullopt; };
    const auto held = [&](bool fits, std::size_t result) {
        return only_if(fits && (encrypts ? size : result) <= max_held_size, result);
    };
    switch (scheme.mode) {
    case Mode::ctr: return only_if(size <= counter_room(scheme), size);
    case Mode::ofb:
    case Mode::cfb8:
    case Mode::cfb128: return size;
    case Mode::cbc_pad: return encrypts ? size / block * block + block : only_if(size > 0 && size % block == 0, size);
    case Mode::gcm:
        return encrypts ? held(true, size + scheme.tag_size) : held(size >= scheme.tag_size, size - scheme.tag_size);
    case Mode::key_wrap: return held(size % 8 == 0 && size >= (encrypts ? 16 : 24), encrypts ? size + 8 : size - 8);
    case Mode::key_wrap_pad:
        return encrypts ? held(size > 0, (size + 15) / 8 * 8) : held(size % 8 == 0 && size >= 16, size - 8);
    default: return only_if(size % block == 0, size);
    }
}

std::unique_ptr<Cipher> make_cipher(const CipherScheme& scheme, Direction direction, ByteView key) {
    if (scheme.mode == Mode::key_wrap || scheme.mode == Mode::key_wrap_pad)
        return std::make_unique<Holding>(Blocks(scheme.cipher, Mode::ecb, direction, key), scheme, direction);
    if (!is_stream(scheme.mode)) return std::make_unique<Chained>(scheme, direction, key);

    Blocks blocks(scheme.cipher, scheme.mode, direction, key, scheme.iv);
    if (scheme.mode == Mode::ctr) return std::make_unique<Streaming>(std::move(blocks), counter_room(scheme), 0);
    if (is_feedback(scheme.mode)) return std::make_unique<Streaming>(std::move(blocks), UINT64_MAX, 0);
    int written = 0;
    if (!scheme.associated_data.empty())
        require(EVP_CipherUpdate(blocks.context(), nullptr, &written, scheme.associated_data.data(),
                                 static_cast<int>(scheme.associated_data.size())),
                "run GCM");
    if (direction == Direction::decrypt) return std::make_unique<Holding>(std::move(blocks), scheme, direction);
    return std::make_unique<Streaming>(std::move(blocks), max_held_size, scheme.tag_size);
}

// OpenSSL 3.0's own wrap ciphers use an AES with tables, whatever the processor has. This gives its wrapping code
// the constant-time one.
std::optional<Secret> run_key_wrap(Blocks& ecb, Direction direction, bool pads, ByteView iv, ByteView input) {
    struct State {
        EVP_CIPHER_CTX* context = nullptr;
        mutable int result = 1;
    } state{ecb.context()};
    const block128_f block = [](const unsigned char* in, unsigned char* out, const void* given) {
        const auto& shared = *static_cast<const State*>(given);
        int written = 0;
        shared.result &= EVP_CipherUpdate(shared.context, out, &written, in, aes_block_size);
    };
    const auto run = direction == Direction::encrypt ? (pads ? CRYPTO_128_wrap_pad : CRYPTO_128_wrap)
                                                     : (pads ? CRYPTO_128_unwrap_pad : CRYPTO_128_unwrap);
    Secret output(input.size() + aes_block_size);
    output.resize(run(&state, iv.empty() ? nullptr : iv.data(), output.data(), input.data(), input.size(), block));
    require(state.result, "run AES");
    if (output.empty()) return std::nullopt;
    return output;
}

} // namespace clhsm::host

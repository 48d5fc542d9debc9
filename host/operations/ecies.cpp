#include "host/operations/ecies.h"

#include "host/crypto/aes_ctr.h"
#include "host/crypto/mac.h"

namespace clhsm::host {
namespace {

bool keeps_length(const EciesScheme& scheme) { return !scheme.cipher || scheme.cipher->mode == Mode::ctr; }

std::optional<std::size_t> ciphered_size(const EciesScheme& scheme, Direction direction, std::size_t size) {
    return keeps_length(scheme) ? size : result_size(scheme.cipher.value(), direction, size);
}

// The symmetric half, which both directions share.
class Envelope {
public:
    explicit Envelope(const EciesOperation& operation)
        : scheme_(operation.scheme()), kdf_(scheme_.kdf), hmac_(scheme_.mac, {}) {
        if (scheme_.cipher && scheme_.cipher->mode == Mode::ctr)
            counter_.emplace(scheme_.key_size, scheme_.cipher->counter_bits / 8);
    }

    void derive_keys(ByteView secret, ByteView ephemeral, std::size_t data_size) {
        const std::size_t for_counter = counter_ && scheme_.cipher->iv.empty() ? aes_block_size : 0;
        keys_.resize((scheme_.cipher ? scheme_.key_size + for_counter : data_size) + scheme_.mac_key_size);
        kdf_.derive(secret, scheme_.kdf_info ? *scheme_.kdf_info : compress_point(ephemeral), keys_);
    }

    Secret tag(ByteView ciphertext) {
        hmac_.rekey(ByteView(keys_).last(scheme_.mac_key_size));
        Secret mac = hmac_.update(ciphertext).update(scheme_.mac_info).finish();
        mac.resize(scheme_.tag_size);
        return mac;
    }

    // The result's size. Nothing if the cipher finds its own padding or tag wrong.
    std::optional<std::size_t> cipher(Direction direction, ByteView input, ByteSpan output) {
        const ByteView keys = keys_;
        if (!scheme_.cipher) {
            std::transform(input.begin(), input.end(), keys.begin(), output.begin(), std::bit_xor<std::uint8_t>());
            return input.size();
        }
        // The input is copied because the output may overlap it.
        const ByteView key = keys.first(scheme_.key_size);
        if (!counter_) return make_cipher(*scheme_.cipher, direction, key)->finish(to_secret(input), output);
        const ByteView given = scheme_.cipher->iv;
        counter_->apply(key, given.empty() ? keys.subspan(key.size(), aes_block_size) : given, input, output);
        return input.size();
    }

private:
    EciesScheme scheme_;
    X963Kdf kdf_;
    Mac hmac_;
    std::optional<AesCtr> counter_;
    Secret keys_;
};

Bytes ephemeral_encoding(const EciesScheme& scheme, const EcKey& key) {
    return scheme.kdf_info ? to_bytes(key.public_value()) : compress_point(key.public_value());
}

class Encryptor final : public Worker {
public:
    explicit Encryptor(const EciesOperation& operation) : operation_(operation), envelope_(operation) {}

    Status process(const Inputs& inputs, ByteSpan& output) override {
        const auto ephemeral = EcKey::generate(operation_.key().curve());
        const auto secret = Agreement(*ephemeral).with(operation_.key().public_value());
        if (!secret) return Status::bad_point;

        const Bytes point = ephemeral_encoding(operation_.scheme(), *ephemeral);
        envelope_.derive_keys(*secret, point, inputs[0].size());
        // Apart from the output, which may be the input's own buffer.
        Bytes ciphertext(output.size() - point.size() - operation_.scheme().tag_size);
        envelope_.cipher(Direction::encrypt, inputs[0], ciphertext);
        const Bytes whole = join({point, ciphertext, envelope_.tag(ciphertext)});
        std::copy(whole.begin(), whole.end(), output.begin());
        return Status::ok;
    }

private:
    const EciesOperation& operation_;
    Envelope envelope_;
};

class Decryptor final : public Worker {
public:
    explicit Decryptor(const EciesOperation& operation)
        : curve_(operation.key().curve()),
          tag_size_(operation.scheme().tag_size),
          agreement_(operation.key()),
          envelope_(operation) {}

    Status process(const Inputs& inputs, ByteSpan& output) override {
        const ByteView item = inputs[0];
        const ByteView point = item.first(encoded_point_size(curve_, item).value());
        const ByteView ciphertext = item.subspan(point.size(), item.size() - point.size() - tag_size_);
        const auto secret = agreement_.with(point);
        if (!secret) return Status::bad_point;

        envelope_.derive_keys(*secret, point, ciphertext.size());
        if (!same_secrets(envelope_.tag(ciphertext), item.last(tag_size_))) return Status::bad_mac;
        const std::optional<std::size_t> size = envelope_.cipher(Direction::decrypt, ciphertext, output);
        if (!size) return Status::bad_mac;
        output = output.first(*size);
        return Status::ok;
    }

private:
    Curve curve_;
    std::size_t tag_size_;
    Agreement agreement_;
    Envelope envelope_;
};

} // namespace

Admission EciesEncrypt::admit(const Inputs& inputs) const {
    const auto size = ciphered_size(scheme(), Direction::encrypt, inputs[0].size());
    if (inputs[0].size() > scheme().max_plaintext || !size || scheme().only_size.value_or(*size) != *size)
        return {Status::bad_length};
    return {Status::ok, ephemeral_encoding(scheme(), key()).size() + *size + scheme().tag_size};
}

std::shared_ptr<Worker> EciesEncrypt::worker() const { return std::make_shared<Encryptor>(*this); }

bool EciesDecrypt::has_exact_size() const {
    const Mode mode = scheme().cipher ? scheme().cipher->mode : Mode::ctr;
    return mode != Mode::cbc_pad && mode != Mode::key_wrap_pad;
}

Admission EciesDecrypt::admit(const Inputs& inputs) const {
    const ByteView item = inputs[0];
    if (item.size() < facts_of(key().curve()).size + scheme().tag_size) return {Status::bad_length};
    const auto point_size = encoded_point_size(key().curve(), item);
    if (!point_size) return {Status::bad_point};
    const std::size_t overhead = *point_size + scheme().tag_size;
    if (item.size() < overhead) return {Status::bad_length};
    const auto size = ciphered_size(scheme(), Direction::decrypt, item.size() - overhead);
    if (!size || scheme().only_size.value_or(*size) != *size ||
        (*size > scheme().max_plaintext && (has_exact_size() || *size - scheme().max_plaintext > aes_block_size)))
        return {Status::bad_length};
    return {Status::ok, *size};
}

std::shared_ptr<Worker> EciesDecrypt::worker() const {
    const auto make = [&] { return std::make_shared<Decryptor>(*this); };
    // Only a SUCI's scheme is the same from one call to the next.
    return scheme() == EciesScheme() ? key().spares().borrow<Decryptor>(make) : make();
}

} // namespace clhsm::host

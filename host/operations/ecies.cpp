#include "host/operations/ecies.h"

#include "host/crypto/aes_ctr.h"

namespace clhsm::host {
namespace {

// The symmetric half, which both directions share.
class Envelope {
public:
    explicit Envelope(const EciesOperation& operation)
        : scheme_(operation.scheme()),
          kdf_(scheme_.kdf),
          hmac_(scheme_.mac),
          cipher_(scheme_.key_size, scheme_.counter_size),
          keys_(scheme_.key_size + (scheme_.first_counter ? 0 : aes_block_size) + scheme_.mac_key_size) {}

    void derive_keys(ByteView secret, ByteView ephemeral) {
        kdf_.derive(secret, scheme_.kdf_info ? *scheme_.kdf_info : compress_point(ephemeral), keys_);
    }

    Secret tag(ByteView ciphertext) {
        Secret mac = hmac_.compute(ByteView(keys_).last(scheme_.mac_key_size), {ciphertext, scheme_.mac_info});
        mac.resize(scheme_.tag_size);
        return mac;
    }

    void cipher(ByteView input, ByteSpan output) {
        const ByteView keys = keys_;
        const ByteView counter =
            scheme_.first_counter ? ByteView(*scheme_.first_counter) : keys.subspan(scheme_.key_size, aes_block_size);
        cipher_.apply(keys.first(scheme_.key_size), counter, input, output);
    }

private:
    EciesScheme scheme_;
    X963Kdf kdf_;
    Hmac hmac_;
    AesCtr cipher_;
    Secret keys_;
};

Bytes ephemeral_encoding(const EciesScheme& scheme, const EcKey& key) {
    return scheme.kdf_info ? to_bytes(key.public_value()) : compress_point(key.public_value());
}

class Encryptor final : public Worker {
public:
    explicit Encryptor(const EciesOperation& operation) : operation_(operation), envelope_(operation) {}

    Status process(const Inputs& inputs, ByteSpan output) override {
        const auto ephemeral = EcKey::generate(operation_.key().curve());
        const auto secret = Agreement(*ephemeral).with(operation_.key().public_value());
        if (!secret) return Status::bad_point;

        const Bytes point = ephemeral_encoding(operation_.scheme(), *ephemeral);
        envelope_.derive_keys(*secret, point);
        Bytes ciphertext(inputs[0].size()); // apart from the output, which may be the input's own buffer
        envelope_.cipher(inputs[0], ciphertext);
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
        : tag_size_(operation.scheme().tag_size), agreement_(operation.key()), envelope_(operation) {}

    Status process(const Inputs& inputs, ByteSpan output) override {
        const ByteView item = inputs[0];
        const ByteView point = item.first(item.size() - output.size() - tag_size_);
        const ByteView ciphertext = item.subspan(point.size(), output.size());
        const auto secret = agreement_.with(point);
        if (!secret) return Status::bad_point;

        envelope_.derive_keys(*secret, point);
        if (CRYPTO_memcmp(envelope_.tag(ciphertext).data(), item.last(tag_size_).data(), tag_size_) != 0)
            return Status::bad_mac;
        envelope_.cipher(ciphertext, output);
        return Status::ok;
    }

private:
    std::size_t tag_size_;
    Agreement agreement_;
    Envelope envelope_;
};

} // namespace

Admission EciesEncrypt::admit(const Inputs& inputs) const {
    if (inputs[0].size() > scheme().max_plaintext) return {Status::bad_length};
    return {Status::ok, ephemeral_encoding(scheme(), key()).size() + inputs[0].size() + scheme().tag_size};
}

std::shared_ptr<Worker> EciesEncrypt::worker() const { return std::make_shared<Encryptor>(*this); }

Admission EciesDecrypt::admit(const Inputs& inputs) const {
    const ByteView item = inputs[0];
    if (item.size() < scalar_size + scheme().tag_size) return {Status::bad_length};
    const auto point_size = encoded_point_size(key().curve(), item);
    if (!point_size) return {Status::bad_point};
    const std::size_t overhead = *point_size + scheme().tag_size;
    if (item.size() < overhead || item.size() - overhead > scheme().max_plaintext) return {Status::bad_length};
    return {Status::ok, item.size() - overhead};
}

std::shared_ptr<Worker> EciesDecrypt::worker() const {
    const auto make = [&] { return std::make_shared<Decryptor>(*this); };
    // Only a SUCI's scheme is the same from one call to the next.
    return scheme() == EciesScheme() ? key().spares().borrow<Decryptor>(make) : make();
}

} // namespace clhsm::host

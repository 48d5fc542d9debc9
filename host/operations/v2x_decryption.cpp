#include "host/operations/v2x_decryption.h"

#include "host/crypto/mac.h"

namespace clhsm::host {
namespace {

constexpr std::size_t point_size = 1 + scalar_size;
constexpr std::size_t key_size = 16;
constexpr std::size_t mac_key_size = 32;
constexpr std::size_t tag_size = 16; // of both ECIES and CCM
constexpr std::size_t nonce_size = 12;
constexpr std::size_t header_size = point_size + key_size + tag_size + nonce_size;

// Nothing if the tag is wrong.
std::optional<Secret> open_ccm(ByteView key, ByteView nonce, ByteView sealed) {
    const Handle<EVP_CIPHER, EVP_CIPHER_free> cipher(
        require(EVP_CIPHER_fetch(crypto_context(), "AES-128-CCM", nullptr), "load a cipher"));
    const CipherContext context(require(EVP_CIPHER_CTX_new(), "allocate a cipher"));
    Bytes tag = to_bytes(sealed.last(tag_size));
    require(EVP_DecryptInit_ex2(context.get(), cipher.get(), nullptr, nullptr, nullptr), "set up a cipher");
    require(EVP_CIPHER_CTX_ctrl(context.get(), EVP_CTRL_AEAD_SET_IVLEN, nonce_size, nullptr), "set up a cipher");
    require(EVP_CIPHER_CTX_ctrl(context.get(), EVP_CTRL_AEAD_SET_TAG, tag_size, tag.data()), "set up a cipher");
    require(EVP_DecryptInit_ex2(context.get(), nullptr, key.data(), nonce.data(), nullptr), "set up a cipher");
    const ErrorQueueScope errors;
    Secret plaintext(sealed.size() - tag_size);
    int size = static_cast<int>(plaintext.size());
    if (EVP_DecryptUpdate(context.get(), plaintext.data(), &size, sealed.data(), size) <= 0) return std::nullopt;
    return plaintext;
}

class Decrypter final : public Worker {
public:
    Decrypter(const EcKey& key, ByteView recipient_hash) : agreement_(key), recipient_hash_(recipient_hash) {}

    Status process(const Inputs& inputs, ByteSpan& output) override {
        const ByteView item = inputs[0];
        const std::optional<Secret> shared = agreement_.with(item.first(point_size));
        if (!shared) return Status::bad_point;
        Secret keys(key_size + mac_key_size);
        X963Kdf(Hash::sha256).derive(*shared, recipient_hash_, keys);
        const ByteView wrapped = item.subspan(point_size, key_size);
        const Secret tag = Mac(Hash::sha256, ByteView(keys).last(mac_key_size)).update(wrapped).finish();
        if (!same_secrets(ByteView(tag).first(tag_size), item.subspan(point_size + key_size, tag_size)))
            return Status::bad_mac;

        for (std::size_t i = 0; i < key_size; i++) keys[i] ^= wrapped[i];
        const std::optional<Secret> plaintext = open_ccm(
            ByteView(keys).first(key_size), item.first(header_size).last(nonce_size), item.subspan(header_size));
        if (!plaintext) return Status::bad_mac;
        std::ranges::copy(*plaintext, output.begin());
        return Status::ok;
    }

private:
    Agreement agreement_;
    ByteView recipient_hash_;
};

} // namespace

Admission V2xDecrypt::admit(const Inputs& inputs) const {
    const std::size_t size = inputs[0].size();
    if (size <= header_size + tag_size || size > max_item_bytes) return {Status::bad_length};
    return {Status::ok, size - header_size - tag_size};
}

std::shared_ptr<Worker> V2xDecrypt::worker() const { return std::make_shared<Decrypter>(*key_, recipient_hash_); }

} // namespace clhsm::host

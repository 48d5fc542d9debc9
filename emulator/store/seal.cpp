#include "emulator/store/seal.h"

#include <array>

namespace clhsm::emulator {
namespace {

using host::require;

constexpr std::size_t salt_size = 16;
// A changed store must not be able to ask for all of the machine's memory.
constexpr std::uint64_t max_cost = 20;

Secret key_from_pin(ByteView pin, const Credential& credential) {
    // HMAC pads its key with zeros, so without the length a PIN with zeros after it would pass for the right one.
    const std::array length{static_cast<std::uint8_t>(pin.size())};
    const auto password = join<Secret>({length, pin});
    Secret key(sealing_key_size);
    require(EVP_PBE_scrypt_ex(text_of(password).data(), password.size(), credential.salt.data(), credential.salt.size(),
                              std::uint64_t{1} << credential.cost, 8, 1, std::uint64_t{2048} << max_cost, key.data(),
                              key.size(), host::crypto_context(), nullptr),
            "derive a key from the PIN");
    return key;
}

} // namespace

Sealer::Sealer(ByteView key) : gcm_(require(EVP_CIPHER_CTX_new(), "allocate a cipher")) {
    static const EVP_CIPHER* const cipher =
        require(EVP_CIPHER_fetch(host::crypto_context(), "AES-256-GCM", nullptr), "load AES-GCM");
    if (key.size() != sealing_key_size) throw std::logic_error("a sealing key has the wrong size");
    require(EVP_CipherInit_ex2(gcm_.get(), cipher, key.data(), nullptr, 1, nullptr), "set up AES-GCM");
}

void Sealer::run(bool encrypt, ByteView nonce, ByteView context, ByteView input, std::uint8_t* output) {
    require(EVP_CipherInit_ex2(gcm_.get(), nullptr, nullptr, nonce.data(), encrypt ? 1 : 0, nullptr), "start AES-GCM");
    const auto feed = [&](ByteView bytes, std::uint8_t* target) {
        int written = 0;
        if (bytes.size() > INT_MAX) throw std::length_error("too much to seal at once");
        if (!bytes.empty())
            require(EVP_CipherUpdate(gcm_.get(), target, &written, bytes.data(), static_cast<int>(bytes.size())),
                    "run AES-GCM");
    };
    feed(context, nullptr);
    feed(input, output);
}

bool Sealer::finish() {
    std::array<std::uint8_t, 16> nothing{};
    int written = 0;
    return EVP_CipherFinal_ex(gcm_.get(), nothing.data(), &written) == 1;
}

Bytes Sealer::seal(ByteView context, ByteView plaintext) {
    Bytes sealed(nonce_size + plaintext.size() + tag_size);
    const ByteSpan nonce = ByteSpan(sealed).first(nonce_size);
    host::fill_random(nonce);
    run(true, nonce, context, plaintext, &sealed[nonce_size]);
    require(finish() ? 1 : 0, "finish AES-GCM");
    require(EVP_CIPHER_CTX_ctrl(gcm_.get(), EVP_CTRL_AEAD_GET_TAG, tag_size, ByteSpan(sealed).last(tag_size).data()),
            "read a tag");
    return sealed;
}

std::optional<Secret> Sealer::open(ByteView context, ByteView sealed) {
    if (sealed.size() < nonce_size + tag_size) return std::nullopt;
    Secret plaintext(sealed.size() - nonce_size - tag_size);
    run(false, sealed.first(nonce_size), context, sealed.subspan(nonce_size, plaintext.size()), plaintext.data());
    Bytes tag = to_bytes(sealed.last(tag_size));
    require(EVP_CIPHER_CTX_ctrl(gcm_.get(), EVP_CTRL_AEAD_SET_TAG, tag_size, tag.data()), "set a tag");
    if (!finish()) return std::nullopt;
    return plaintext;
}

Credential Credential::create(ByteView pin, ByteView context, ByteView key, std::uint64_t cost) {
    Credential credential{Bytes(salt_size), cost, {}};
    host::fill_random(credential.salt);
    credential.sealed_key = Sealer(key_from_pin(pin, credential)).seal(context, key);
    return credential;
}

std::optional<Secret> Credential::open(ByteView pin, ByteView context) const {
    if (pin.size() > max_pin_size) return std::nullopt;
    return Sealer(key_from_pin(pin, *this)).open(context, sealed_key);
}

bool Credential::is_well_formed() const {
    return salt.size() == salt_size && cost >= 1 && cost <= max_cost && sealed_key.size() == sealed_size;
}

} // namespace clhsm::emulator

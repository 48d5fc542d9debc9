#include "emulator/store/seal.h"

#include "host/crypto/library.h"

#include <array>

namespace clhsm::emulator {
namespace {

using host::require;

constexpr std::size_t nonce_size = 12;
constexpr std::size_t tag_size = 16;
constexpr std::size_t salt_size = 16;
// 32 MiB. A PIN is short, so guessing must cost memory, which a GPU has little of for each core.
constexpr std::int64_t new_cost = 15;
// A changed store must not be able to ask for all of the machine's memory.
constexpr std::int64_t max_cost = 20;

// Runs everything but the tag.
host::CipherContext run_gcm(bool encrypt, ByteView key, ByteView nonce, ByteView context, ByteView input,
                            std::uint8_t* output) {
    static const EVP_CIPHER* const cipher =
        require(EVP_CIPHER_fetch(host::crypto_context(), "AES-256-GCM", nullptr), "load AES-GCM");
    host::CipherContext gcm(require(EVP_CIPHER_CTX_new(), "allocate a cipher"));
    int written = 0;
    require(EVP_CipherInit_ex2(gcm.get(), cipher, key.data(), nonce.data(), encrypt ? 1 : 0, nullptr), "start AES-GCM");
    require(EVP_CipherUpdate(gcm.get(), nullptr, &written, context.data(), static_cast<int>(context.size())),
            "run AES-GCM");
    if (!input.empty())
        require(EVP_CipherUpdate(gcm.get(), output, &written, input.data(), static_cast<int>(input.size())),
                "run AES-GCM");
    return gcm;
}

bool finish_gcm(EVP_CIPHER_CTX* gcm) {
    std::array<std::uint8_t, 16> nothing{};
    int written = 0;
    return EVP_CipherFinal_ex(gcm, nothing.data(), &written) == 1;
}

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

Bytes seal(ByteView key, ByteView context, ByteView plaintext) {
    Bytes sealed(nonce_size + plaintext.size() + tag_size);
    const ByteSpan nonce = ByteSpan(sealed).first(nonce_size);
    host::fill_random(nonce);
    const auto gcm = run_gcm(true, key, nonce, context, plaintext, &sealed[nonce_size]);
    require(finish_gcm(gcm.get()) ? 1 : 0, "finish AES-GCM");
    require(EVP_CIPHER_CTX_ctrl(gcm.get(), EVP_CTRL_AEAD_GET_TAG, tag_size, ByteSpan(sealed).last(tag_size).data()),
            "read a tag");
    return sealed;
}

std::optional<Secret> unseal(ByteView key, ByteView context, ByteView sealed) {
    if (sealed.size() < nonce_size + tag_size) return std::nullopt;
    Secret plaintext(sealed.size() - nonce_size - tag_size);
    const auto gcm = run_gcm(false, key, sealed.first(nonce_size), context,
                             sealed.subspan(nonce_size, plaintext.size()), plaintext.data());
    Bytes tag = to_bytes(sealed.last(tag_size));
    require(EVP_CIPHER_CTX_ctrl(gcm.get(), EVP_CTRL_AEAD_SET_TAG, tag_size, tag.data()), "set a tag");
    if (!finish_gcm(gcm.get())) return std::nullopt;
    return plaintext;
}

Credential Credential::create(ByteView pin, ByteView context, ByteView partition_key) {
    Credential credential{Bytes(salt_size), new_cost, {}};
    host::fill_random(credential.salt);
    credential.sealed_key = seal(key_from_pin(pin, credential), context, partition_key);
    return credential;
}

std::optional<Secret> Credential::open(ByteView pin, ByteView context) const {
    return unseal(key_from_pin(pin, *this), context, sealed_key);
}

bool Credential::is_well_formed() const {
    return salt.size() == salt_size && cost >= 1 && cost <= max_cost &&
           sealed_key.size() == nonce_size + sealing_key_size + tag_size;
}

} // namespace clhsm::emulator

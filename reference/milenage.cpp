#include "reference/milenage.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>

#include <stdexcept>

namespace clhsm::reference {
namespace {

using Block = Milenage::Block;

void check(int result) {
    if (result != 1) throw std::runtime_error("OpenSSL failed in the reference Milenage");
}

std::shared_ptr<EVP_CIPHER_CTX> start(const EVP_CIPHER* cipher, const std::uint8_t* key, int encrypts) {
    std::shared_ptr<EVP_CIPHER_CTX> context(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free);
    check(EVP_CipherInit_ex(context.get(), cipher, nullptr, key, nullptr, encrypts));
    return context;
}

Block add(Block a, ByteView b) {
    for (std::size_t i = 0; i < a.size(); i++) a[i] ^= b[i];
    return a;
}

Block rotate(const Block& a, std::size_t bits) {
    Block rotated{};
    for (std::size_t i = 0; i < a.size(); i++)
        rotated[i] =
            static_cast<std::uint8_t>((a[(i + bits / 8) % 16] << 8 | a[(i + bits / 8 + 1) % 16]) >> (8 - bits % 8));
    return rotated;
}

} // namespace

Milenage::Milenage(ByteView storage_key, ByteView constants) : constants_(to_bytes(constants)) {
    const EVP_CIPHER* wrapping = storage_key.size() == 16   ? EVP_aes_128_wrap_pad()
                                 : storage_key.size() == 24 ? EVP_aes_192_wrap_pad()
                                                            : EVP_aes_256_wrap_pad();
    wrapper_ = start(wrapping, storage_key.data(), 1);
    unwrapper_ = start(wrapping, storage_key.data(), 0);
    aes_ = start(EVP_aes_128_ecb(), nullptr, 1);
    const std::shared_ptr<EVP_MAC> mac(EVP_MAC_fetch(nullptr, "HMAC", nullptr), EVP_MAC_free);
    hmac_ = {EVP_MAC_CTX_new(mac.get()), EVP_MAC_CTX_free};
    std::array hash = std::to_array("SHA256");
    const std::array parameters{OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, hash.data(), 0),
                                OSSL_PARAM_construct_end()};
    check(EVP_MAC_CTX_set_params(hmac_.get(), parameters.data()));
    if (!constants_.empty()) return;
    for (const std::uint8_t last : Bytes{0, 1, 2, 4, 8}) append(constants_, join({Bytes(15), Bytes{last}}));
    append(constants_, Bytes{64, 0, 32, 64, 96});
}

Bytes Milenage::wrap(ByteView key) {
    Bytes wrapped(key.size() + 16);
    int size = 0;
    check(EVP_CipherUpdate(wrapper_.get(), wrapped.data(), &size, key.data(), static_cast<int>(key.size())));
    wrapped.resize(static_cast<std::size_t>(size));
    return wrapped;
}

std::optional<Block> Milenage::unwrap(ByteView wrapped) {
    std::array<std::uint8_t, 32> plain{};
    int size = 0;
    if (wrapped.size() != 24 || EVP_CipherUpdate(unwrapper_.get(), plain.data(), &size, wrapped.data(), 24) != 1 ||
        size != 16)
        return std::nullopt;
    return add({}, plain);
}

Block Milenage::encrypt(Block block) {
    int size = 0;
    check(EVP_EncryptUpdate(aes_.get(), block.data(), &size, block.data(), 16));
    return block;
}

Milenage::Vector Milenage::vector(ByteView key, ByteView op, bool is_opc, ByteView rand, ByteView sqn_and_amf) {
    check(EVP_EncryptInit_ex(aes_.get(), nullptr, nullptr, key.data(), nullptr));
    const Block opc = is_opc ? add({}, op) : add(encrypt(add({}, op)), op);
    const Block temp = encrypt(add(opc, rand));
    Block in1{};
    for (std::size_t i = 0; i < in1.size(); i++) in1[i] = sqn_and_amf[i % 8];

    std::array<Block, 4> out{};
    for (std::size_t k = 0; k < out.size(); k++) {
        const Block mixed =
            add(rotate(add(k == 0 ? in1 : temp, opc), constants_[80 + k]), ByteView(constants_).subspan(16 * k));
        out[k] = add(encrypt(k == 0 ? add(mixed, temp) : mixed), opc);
    }
    const Block masked = add(out[1], in1);
    Vector result{};
    auto* end = result.begin();
    for (const ByteView part : {rand, ByteView(out[1]).last(8), ByteView(out[2]), ByteView(out[3]),
                                ByteView(masked).first(6), ByteView(out[0]).first(8)})
        end = std::copy(part.begin(), part.end(), end);
    return result;
}

std::array<std::uint8_t, 80> Milenage::for_5g(const Vector& vector, ByteView amf, std::string_view network) {
    const ByteView all = vector;
    const ByteView rand = all.first(16);
    const ByteView masked = all.subspan(56, 6);
    const std::array<std::uint8_t, 2> length{0, static_cast<std::uint8_t>(network.size())};
    const auto derive = [&](const std::uint8_t* key, const Bytes& message) {
        std::array<std::uint8_t, 32> derived{};
        check(EVP_MAC_init(hmac_.get(), key, key != nullptr ? 32 : 0, nullptr));
        check(EVP_MAC_update(hmac_.get(), message.data(), message.size()));
        check(EVP_MAC_final(hmac_.get(), derived.data(), nullptr, derived.size()));
        return derived;
    };
    using Two = std::array<std::uint8_t, 2>;
    const auto kausf = derive(&vector[24], join({bytes_of("\x6a"), bytes_of(network), length, masked, Two{0, 6}}));
    const auto response = // under the same key
        derive(nullptr,
               join({bytes_of("\x6b"), bytes_of(network), length, rand, Two{0, 16}, all.subspan(16, 8), Two{0, 8}}));
    std::array<std::uint8_t, 80> result{};
    auto* end = result.begin();
    for (const ByteView part : {rand, masked, amf, all.last(8), ByteView(kausf), ByteView(response).last(16)})
        end = std::copy(part.begin(), part.end(), end);
    return result;
}

} // namespace clhsm::reference

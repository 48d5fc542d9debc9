#include "clients/sidf/scheme_output.h"

#include "support/handles.h"
#include "support/points.h"
#include "support/text.h"

#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/kdf.h>
#include <openssl/obj_mac.h>

#include <array>

namespace clhsm::sidf {
namespace {

constexpr std::size_t coordinate_size = 32;
constexpr std::size_t tag_size = 8;
constexpr std::size_t block_size = 16;

void require_openssl(bool has_worked) {
    if (!has_worked) throw std::runtime_error("OpenSSL lacks an algorithm that SUCIs need, or memory");
}

// The u of each point of order 1, 2, 4 or 8 on Curve25519 and its twist, and p and p + 1, which stand for 0 and 1.
bool has_low_order(ByteView point) {
    constexpr std::array<std::string_view, 7> low_order{
        "0000000000000000000000000000000000000000000000000000000000000000",
        "0100000000000000000000000000000000000000000000000000000000000000",
        "e0eb7a7c3b41b8ae1656e3faf19fc46ada098deb9c32b1fd866205165f49b800",
        "5f9c95bca3508c24b1d0b1559c83ef5b04445cc4581c8e86d8224eddd09f1157",
        "ecffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff7f",
        "edffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff7f",
        "eeffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff7f"};
    Bytes u = to_bytes(point);
    u.back() &= 0x7f;
    return std::count(low_order.begin(), low_order.end(), to_hex(u)) != 0;
}

// Empty if it is not on P-256.
Bytes uncompressed(ByteView encoded) {
    static const EC_GROUP* const group = EC_GROUP_new_by_curve_name(NID_X9_62_prime256v1);
    require_openssl(group != nullptr);
    const Handle<EC_POINT, EC_POINT_free> point(EC_POINT_new(group));
    require_openssl(point != nullptr);
    ERR_set_mark();
    const bool is_point = EC_POINT_oct2point(group, point.get(), encoded.data(), encoded.size(), nullptr) == 1;
    ERR_pop_to_mark();
    Bytes whole(is_point ? 1 + 2 * coordinate_size : 0);
    require_openssl(!is_point || EC_POINT_point2oct(group, point.get(), POINT_CONVERSION_UNCOMPRESSED, whole.data(),
                                                    whole.size(), nullptr) == whole.size());
    return whole;
}

// An AES key, a counter block and a MAC key.
Secret derive_keys(ByteView secret, ByteView information) {
    const Handle<EVP_KDF, EVP_KDF_free> kdf(EVP_KDF_fetch(nullptr, "X963KDF", nullptr));
    const Handle<EVP_KDF_CTX, EVP_KDF_CTX_free> context(EVP_KDF_CTX_new(kdf.get()));
    const std::array parameters{
        OSSL_PARAM_construct_utf8_string("digest", const_cast<char*>("SHA256"), 0),
        OSSL_PARAM_construct_octet_string("key", const_cast<std::uint8_t*>(secret.data()), secret.size()),
        OSSL_PARAM_construct_octet_string("info", const_cast<std::uint8_t*>(information.data()), information.size()),
        OSSL_PARAM_construct_end()};
    Secret keys(2 * block_size + 32);
    require_openssl(context && EVP_KDF_derive(context.get(), keys.data(), keys.size(), parameters.data()) == 1);
    return keys;
}

// Only the block's last 32 bits count, where OpenSSL's counter mode would carry out of them.
Secret key_stream(ByteView key, ByteView first_block, std::size_t size) {
    Secret blocks;
    Secret counter = to_secret(first_block);
    while (blocks.size() < size) {
        append(blocks, counter);
        unsigned carry = 1;
        for (std::size_t at = block_size; at-- > block_size - 4; carry >>= 8)
            counter[at] = static_cast<std::uint8_t>(carry += counter[at]);
    }
    const Handle<EVP_CIPHER_CTX, EVP_CIPHER_CTX_free> aes(EVP_CIPHER_CTX_new());
    int written = 0;
    require_openssl(
        aes && EVP_EncryptInit_ex2(aes.get(), EVP_aes_128_ecb(), key.data(), nullptr, nullptr) == 1 &&
        EVP_EncryptUpdate(aes.get(), blocks.data(), &written, blocks.data(), static_cast<int>(blocks.size())) == 1);
    blocks.resize(size);
    return blocks;
}

} // namespace

SchemeOutput split_output(client::Scheme profile, ByteView output) {
    if (output.size() < coordinate_size + tag_size) return {CKR_ENCRYPTED_DATA_LEN_RANGE};
    const bool is_a = profile == client::Scheme::profile_a;
    if (!is_a && (output[0] < 2 || output[0] > 4)) return {CKR_ECC_POINT_INVALID};
    const std::size_t point_size = is_a ? coordinate_size : 1 + coordinate_size * (output[0] == 4 ? 2 : 1);
    if (output.size() < point_size + tag_size || output.size() > point_size + CLHSM_SUCI_MAX_PLAINTEXT + tag_size)
        return {CKR_ENCRYPTED_DATA_LEN_RANGE};

    const ByteView given = output.first(point_size);
    const Bytes point = is_a ? to_bytes(given) : uncompressed(given);
    if (point.empty() || (is_a && has_low_order(point))) return {CKR_ECC_POINT_INVALID};
    return {CKR_OK, point, compress_point(point), output.subspan(point_size, output.size() - point_size - tag_size),
            output.last(tag_size)};
}

std::optional<Secret> open_output(const SchemeOutput& output, ByteView shared_secret) {
    const Secret derived = derive_keys(shared_secret, output.short_point);
    const ByteView keys = derived;
    const ByteView mac_key = keys.subspan(2 * block_size);
    Secret mac(32);
    require_openssl(EVP_Q_mac(nullptr, "HMAC", nullptr, "SHA256", nullptr, mac_key.data(), mac_key.size(),
                              output.ciphertext.data(), output.ciphertext.size(), mac.data(), mac.size(),
                              nullptr) != nullptr);
    if (CRYPTO_memcmp(mac.data(), output.tag.data(), tag_size) != 0) return std::nullopt;

    Secret plaintext =
        key_stream(keys.first(block_size), keys.subspan(block_size, block_size), output.ciphertext.size());
    for (std::size_t i = 0; i < plaintext.size(); i++) plaintext[i] ^= output.ciphertext[i];
    return plaintext;
}

} // namespace clhsm::sidf

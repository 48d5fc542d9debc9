#include "host/crypto/key.h"

#include "host/error.h"

namespace clhsm::host {
namespace {

template <class Container, class Thing>
Container encode(int (*write)(const Thing*, unsigned char**), const Thing* thing) {
    const int size = write(thing, nullptr);
    require(size, "encode a key");
    Container der(static_cast<std::size_t>(size));
    std::uint8_t* end = der.data();
    require(write(thing, &end), "encode a key");
    return der;
}

} // namespace

PkeyContext Key::context(int (*start)(EVP_PKEY_CTX*)) const {
    PkeyContext context(require(EVP_PKEY_CTX_new_from_pkey(crypto_context(), handle(), nullptr), "use a key"));
    require(start(context.get()), "start to use a key");
    return context;
}

Secret Key::number(const char* name) const {
    BIGNUM* found = nullptr;
    if (EVP_PKEY_get_bn_param(handle(), name, &found) != 1) return {};
    const BigNumber number(found);
    Secret bytes(static_cast<std::size_t>(BN_num_bytes(found)));
    BN_bn2bin(found, bytes.data());
    return bytes;
}

Bytes Key::public_key_info() const { return encode<Bytes, EVP_PKEY>(i2d_PUBKEY, handle()); }

Secret Key::private_key_info() const {
    const PrivateKeyInfo info(EVP_PKEY2PKCS8(handle()));
    if (!info) throw InvalidKey("the key lacks parts that PKCS#8 needs");
    return encode<Secret, PKCS8_PRIV_KEY_INFO>(i2d_PKCS8_PRIV_KEY_INFO, info.get());
}

PrivateKeyInfo decode_private_key_info(ByteView der) {
    const std::uint8_t* end = der.data();
    PrivateKeyInfo info(der.empty() ? nullptr : d2i_PKCS8_PRIV_KEY_INFO(nullptr, &end, static_cast<long>(der.size())));
    const bool is_whole = info && std::all_of(end, der.data() + der.size(), std::logical_not<>());
    return is_whole ? std::move(info) : nullptr;
}

Pkey read_private_key_info(ByteView der) {
    const PrivateKeyInfo info = decode_private_key_info(der);
    Pkey key(info ? EVP_PKCS82PKEY_ex(info.get(), crypto_context(), nullptr) : nullptr);
    if (!key) throw InvalidKey("that is no private key in PKCS#8");
    return key;
}

BigNumber secret_number(ByteView big_endian) {
    BigNumber number(require(BN_secure_new(), "allocate a number"));
    BN_set_flags(number.get(), BN_FLG_CONSTTIME);
    require(BN_bin2bn(big_endian.data(), static_cast<int>(big_endian.size()), number.get()), "read a number");
    return number;
}

KeyBuilder::KeyBuilder() : builder_(require(OSSL_PARAM_BLD_new(), "allocate parameters")) {}

KeyBuilder& KeyBuilder::number(const char* name, ByteView big_endian) {
    const BIGNUM* number = numbers_.emplace_back(secret_number(big_endian)).get();
    require(OSSL_PARAM_BLD_push_BN_pad(builder_.get(), name, number, std::max<std::size_t>(big_endian.size(), 1)),
            "pass a number");
    return *this;
}

KeyBuilder& KeyBuilder::bytes(const char* name, ByteView bytes) {
    require(OSSL_PARAM_BLD_push_octet_string(builder_.get(), name, bytes.data(), bytes.size()), "pass bytes");
    return *this;
}

KeyBuilder& KeyBuilder::text(const char* name, const char* text) {
    require(OSSL_PARAM_BLD_push_utf8_string(builder_.get(), name, text, 0), "pass a name");
    return *this;
}

Pkey KeyBuilder::build(const char* algorithm) {
    const Handle<OSSL_PARAM, OSSL_PARAM_free> parameters(
        require(OSSL_PARAM_BLD_to_param(builder_.get()), "build a key"));
    const PkeyContext context = context_for(algorithm, EVP_PKEY_fromdata_init);
    EVP_PKEY* key = nullptr;
    if (EVP_PKEY_fromdata(context.get(), &key, EVP_PKEY_KEYPAIR, parameters.get()) != 1)
        throw InvalidKey("those numbers make no key");
    return Pkey(key);
}

} // namespace clhsm::host

#include "host/crypto/ec_key.h"

#include "host/error.h"

#include <openssl/core_names.h>
#include <openssl/param_build.h>

namespace clhsm::host {
namespace {

constexpr std::size_t uncompressed_size = 1 + 2 * scalar_size;

BigNumber secret_number(ByteView big_endian) {
    BigNumber number(require(BN_secure_new(), "allocate a number"));
    BN_set_flags(number.get(), BN_FLG_CONSTTIME);
    require(BN_bin2bn(big_endian.data(), static_cast<int>(big_endian.size()), number.get()), "read a scalar");
    return number;
}

CurvePoint new_point() { return CurvePoint(require(EC_POINT_new(p256_group()), "allocate a point")); }

CurvePoint decode_p256_point(ByteView encoded, BN_CTX* numbers) {
    CurvePoint point = new_point();
    const bool valid = encoded_point_size(Curve::p256, encoded) == encoded.size() &&
                       EC_POINT_oct2point(p256_group(), point.get(), encoded.data(), encoded.size(), numbers) == 1;
    return valid ? std::move(point) : nullptr;
}

Pkey p256_handle(const EC_POINT* point, const BIGNUM* scalar) {
    Bytes encoded(uncompressed_size);
    require(static_cast<int>(EC_POINT_point2oct(p256_group(), point, POINT_CONVERSION_UNCOMPRESSED, encoded.data(),
                                                encoded.size(), nullptr)),
            "encode a point");

    const Handle<OSSL_PARAM_BLD, OSSL_PARAM_BLD_free> builder(require(OSSL_PARAM_BLD_new(), "allocate parameters"));
    require(OSSL_PARAM_BLD_push_utf8_string(builder.get(), OSSL_PKEY_PARAM_GROUP_NAME, "P-256", 0), "name a curve");
    require(OSSL_PARAM_BLD_push_octet_string(builder.get(), OSSL_PKEY_PARAM_PUB_KEY, encoded.data(), encoded.size()),
            "pass a point");
    if (scalar != nullptr)
        require(OSSL_PARAM_BLD_push_BN_pad(builder.get(), OSSL_PKEY_PARAM_PRIV_KEY, scalar, scalar_size),
                "pass a scalar");
    const Handle<OSSL_PARAM, OSSL_PARAM_free> parameters(
        require(OSSL_PARAM_BLD_to_param(builder.get()), "build a key"));

    const PkeyContext context(require(EVP_PKEY_CTX_new_from_name(crypto_context(), "EC", nullptr), "load EC keys"));
    EVP_PKEY* key = nullptr;
    require(EVP_PKEY_fromdata_init(context.get()), "start a key");
    require(EVP_PKEY_fromdata(context.get(), &key, EVP_PKEY_KEYPAIR, parameters.get()), "build a key");
    return Pkey(key);
}

Pkey x25519_public_handle(ByteView point) {
    return Pkey(require(EVP_PKEY_new_raw_public_key_ex(crypto_context(), "X25519", nullptr, point.data(), point.size()),
                        "build a key"));
}

} // namespace

EcKey::EcKey(Curve curve, Secret private_value, Pkey handle)
    : curve_(curve), private_(std::move(private_value)), public_(uncompressed_size), handle_(std::move(handle)) {
    std::size_t size = 0;
    require(EVP_PKEY_get_octet_string_param(handle_.get(), OSSL_PKEY_PARAM_ENCODED_PUBLIC_KEY, public_.data(),
                                            public_.size(), &size),
            "read a public key");
    public_.resize(size);
}

std::shared_ptr<const EcKey> EcKey::from_private(Curve curve, ByteView scalar) {
    if (curve == Curve::x25519) {
        if (scalar.size() != scalar_size) throw InvalidKey("an X25519 private key has 32 bytes");
        Pkey handle(
            require(EVP_PKEY_new_raw_private_key_ex(crypto_context(), "X25519", nullptr, scalar.data(), scalar.size()),
                    "build a key"));
        return std::make_shared<EcKey>(curve, to_secret(scalar), std::move(handle));
    }

    const BigNumber number = secret_number(scalar);
    if (BN_is_zero(number.get()) == 1 || BN_cmp(number.get(), EC_GROUP_get0_order(p256_group())) >= 0)
        throw InvalidKey("a P-256 private key lies between 1 and the group's order");
    Secret padded(scalar_size);
    require(BN_bn2binpad(number.get(), padded.data(), scalar_size), "write a scalar");
    const CurvePoint point = new_point();
    require(EC_POINT_mul(p256_group(), point.get(), number.get(), nullptr, nullptr, nullptr), "compute a public key");
    return std::make_shared<EcKey>(curve, std::move(padded), p256_handle(point.get(), number.get()));
}

std::shared_ptr<const EcKey> EcKey::from_public(Curve curve, ByteView point) {
    if (curve == Curve::x25519) {
        if (point.size() != scalar_size) throw InvalidKey("an X25519 public key has 32 bytes");
        return std::make_shared<EcKey>(curve, Secret(), x25519_public_handle(point));
    }
    const CurvePoint decoded = decode_p256_point(point, nullptr);
    if (!decoded) throw InvalidKey("the public key is not a point of P-256");
    return std::make_shared<EcKey>(curve, Secret(), p256_handle(decoded.get(), nullptr));
}

std::shared_ptr<const EcKey> EcKey::generate(Curve curve) {
    Secret scalar(scalar_size);
    while (true) {
        fill_random(scalar);
        try {
            return from_private(curve, scalar);
        } catch (const InvalidKey&) {
            continue; // rejection sampling (FIPS 186-5 appendix A.2.2), once in 2^32 draws
        }
    }
}

Agreement::Agreement(const EcKey& own) : curve_(own.curve()) {
    if (curve_ == Curve::x25519) {
        x25519_.reset(require(EVP_PKEY_CTX_new_from_pkey(crypto_context(), own.handle(), nullptr), "use a key"));
        require(EVP_PKEY_derive_init(x25519_.get()), "start a key agreement");
    } else {
        scalar_ = secret_number(own.private_value());
        numbers_.reset(require(BN_CTX_secure_new_ex(crypto_context()), "allocate numbers"));
    }
}

std::optional<Secret> Agreement::with(ByteView peer) {
    return curve_ == Curve::x25519 ? with_x25519(peer) : with_p256(peer);
}

std::optional<Secret> Agreement::with_x25519(ByteView peer) {
    if (peer.size() != scalar_size) return std::nullopt;
    require(EVP_PKEY_derive_set_peer_ex(x25519_.get(), x25519_public_handle(peer).get(), 0), "set a peer's key");
    Secret secret(scalar_size);
    std::size_t size = secret.size();
    if (EVP_PKEY_derive(x25519_.get(), secret.data(), &size) != 1) return std::nullopt; // the secret is all zero
    return secret;
}

// EVP would build a whole group for every peer, which costs a third as much as the multiplication.
std::optional<Secret> Agreement::with_p256(ByteView peer) {
    const CurvePoint point = decode_p256_point(peer, numbers_.get());
    if (!point) return std::nullopt;
    const CurvePoint product = new_point();
    const BigNumber x = secret_number({});
    Secret secret(scalar_size);
    require(EC_POINT_mul(p256_group(), product.get(), nullptr, point.get(), scalar_.get(), numbers_.get()),
            "multiply a point");
    require(EC_POINT_get_affine_coordinates(p256_group(), product.get(), x.get(), nullptr, numbers_.get()),
            "read a point");
    require(BN_bn2binpad(x.get(), secret.data(), scalar_size), "write a secret");
    return secret;
}

} // namespace clhsm::host

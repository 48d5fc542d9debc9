#include "host/crypto/ec_key.h"

#include "host/error.h"
#include "support/der.h"
#include "support/text.h"

#include <openssl/core_names.h>
#include <openssl/objects.h>

namespace clhsm::host {
namespace {

bool is_weierstrass(Curve curve) { return facts_of(curve).form == CurveForm::weierstrass; }

CurvePoint new_point(Curve curve) { return CurvePoint(require(EC_POINT_new(group_of(curve)), "allocate a point")); }

CurvePoint decode_point(Curve curve, ByteView encoded, BN_CTX* numbers) {
    CurvePoint point = new_point(curve);
    const bool valid = encoded_point_size(curve, encoded) == encoded.size() &&
                       EC_POINT_oct2point(group_of(curve), point.get(), encoded.data(), encoded.size(), numbers) == 1;
    if (!valid) return nullptr;
    if (!facts_of(curve).has_cofactor) return point;
    // A point outside the group would show some bits of whatever key it met.
    const EC_GROUP* group = group_of(curve);
    const CurvePoint multiple = new_point(curve);
    require(EC_POINT_mul(group, multiple.get(), nullptr, point.get(), EC_GROUP_get0_order(group), numbers),
            "multiply a point");
    return EC_POINT_is_at_infinity(group, multiple.get()) == 1 ? std::move(point) : nullptr;
}

std::shared_ptr<const EcKey> weierstrass_key(Curve curve, const EC_POINT* point, Secret scalar) {
    Bytes encoded(1 + 2 * facts_of(curve).size);
    require(static_cast<int>(EC_POINT_point2oct(group_of(curve), point, POINT_CONVERSION_UNCOMPRESSED, encoded.data(),
                                                encoded.size(), nullptr)),
            "encode a point");
    return std::make_shared<EcKey>(curve, std::move(scalar), std::move(encoded));
}

void check_raw_size(Curve curve, ByteView bytes) {
    if (bytes.size() != facts_of(curve).size) {
        throw InvalidKey(std::string("an ") + name_of(curve) + " key has " + std::to_string(facts_of(curve).size) +
                         " bytes");
    }
}

Pkey raw_handle(Curve curve, ByteView bytes, decltype(EVP_PKEY_new_raw_public_key_ex) make) {
    check_raw_size(curve, bytes);
    return Pkey(require(make(crypto_context(), provider_name(name_of(curve)), nullptr, bytes.data(), bytes.size()),
                        "build a key"));
}

Curve curve_of(const Key& key) {
    std::array<char, 80> name{};
    const bool has_group = EVP_PKEY_is_a(key.handle(), "EC") == 1 &&
                           EVP_PKEY_get_group_name(key.handle(), name.data(), name.size(), nullptr) == 1;
    const auto curve = curve_with_nid(has_group ? OBJ_sn2nid(name.data()) : EVP_PKEY_get_base_id(key.handle()));
    if (!curve) throw InvalidKey("the key is of no type or curve that the module has");
    return *curve;
}

} // namespace

std::shared_ptr<const EcKey> EcKey::from_private(Curve curve, ByteView scalar) {
    std::size_t size = facts_of(curve).private_size();
    if (!is_weierstrass(curve)) {
        const Pkey handle = raw_handle(curve, scalar, EVP_PKEY_new_raw_private_key_ex);
        Bytes point(size);
        require(EVP_PKEY_get_raw_public_key(handle.get(), point.data(), &size), "read a public key");
        return std::make_shared<EcKey>(curve, to_secret(scalar), std::move(point));
    }

    const BigNumber number = secret_number(scalar);
    if (BN_is_zero(number.get()) == 1 || BN_cmp(number.get(), EC_GROUP_get0_order(group_of(curve))) >= 0)
        throw InvalidKey("a private key lies between 1 and the group's order");
    Secret padded(size);
    require(BN_bn2binpad(number.get(), padded.data(), static_cast<int>(size)), "write a scalar");
    const CurvePoint point = new_point(curve);
    const BigNumberContext numbers(require(BN_CTX_secure_new_ex(crypto_context()), "allocate numbers"));
    require(EC_POINT_mul(group_of(curve), point.get(), number.get(), nullptr, nullptr, numbers.get()),
            "compute a public key");
    return weierstrass_key(curve, point.get(), std::move(padded));
}

std::shared_ptr<const EcKey> EcKey::from_public(Curve curve, ByteView point) {
    if (!is_weierstrass(curve)) {
        check_raw_size(curve, point);
        return std::make_shared<EcKey>(curve, Secret(), to_bytes(point));
    }
    const CurvePoint decoded = decode_point(curve, point, nullptr);
    if (!decoded) throw InvalidKey("the public key is not a point of its curve");
    return weierstrass_key(curve, decoded.get(), {});
}

// Only the scalar is believed: the encoding's own public key need not be its.
std::shared_ptr<const EcKey> EcKey::from_private(const Key& decoded) {
    const Curve curve = curve_of(decoded);
    if (is_weierstrass(curve)) return from_private(curve, decoded.number(OSSL_PKEY_PARAM_PRIV_KEY));
    Secret scalar(facts_of(curve).size);
    std::size_t size = scalar.size();
    require(EVP_PKEY_get_raw_private_key(decoded.handle(), scalar.data(), &size), "read a private key");
    return from_private(curve, scalar);
}

std::shared_ptr<const EcKey> EcKey::from_public(const Key& decoded) {
    const Curve curve = curve_of(decoded);
    Bytes point(1 + 2 * facts_of(curve).size);
    std::size_t size = 0;
    require(
        EVP_PKEY_get_octet_string_param(decoded.handle(), OSSL_PKEY_PARAM_PUB_KEY, point.data(), point.size(), &size),
        "read a public key");
    return from_public(curve, ByteView(point).first(size));
}

std::shared_ptr<const EcKey> EcKey::generate(Curve curve) {
    Secret scalar(facts_of(curve).private_size());
    while (true) { // rejection sampling (FIPS 186-5 appendix A.2.2)
        fill_random(scalar);
        if (!is_weierstrass(curve)) return from_private(curve, scalar);
        scalar.front() &= static_cast<std::uint8_t>(0xff >> (8 * scalar.size() - facts_of(curve).order_bits));
        const BigNumber number = secret_number(scalar);
        if (BN_is_zero(number.get()) == 0 && BN_cmp(number.get(), EC_GROUP_get0_order(group_of(curve))) < 0)
            return from_private(curve, scalar);
    }
}

bool EcKey::has_point(ByteView encoded) const {
    if (same_bytes(encoded, public_)) return true;
    if (!is_weierstrass(curve_)) return false;
    const CurvePoint point = decode_point(curve_, encoded, nullptr);
    return point && same_bytes(weierstrass_key(curve_, point.get(), {})->public_value(), public_);
}

EVP_PKEY* EcKey::handle() const {
    std::call_once(has_handle_, [&] {
        if (is_weierstrass(curve_)) {
            KeyBuilder builder;
            builder.text(OSSL_PKEY_PARAM_GROUP_NAME, name_of(curve_)).bytes(OSSL_PKEY_PARAM_PUB_KEY, public_);
            if (!private_.empty()) builder.number(OSSL_PKEY_PARAM_PRIV_KEY, private_);
            handle_ = builder.build("EC");
        } else {
            handle_ = private_.empty() ? raw_handle(curve_, public_, EVP_PKEY_new_raw_public_key_ex)
                                       : raw_handle(curve_, private_, EVP_PKEY_new_raw_private_key_ex);
        }
    });
    return handle_.get();
}

// RFC 5480 and RFC 8410. OpenSSL 3.0's encoder takes ten times as long as making the key.
Bytes EcKey::public_key_info() const {
    const Bytes ec_public_key = is_weierstrass(curve_) ? hex("06072a8648ce3d0201") : Bytes();
    return der::wrap(der::sequence, {der::wrap(der::sequence, {ec_public_key, identifier_of(curve_)}),
                                     der::wrap(der::bit_string, {Bytes(1), public_})});
}

std::shared_ptr<Spares> EcKey::Overlap::join() {
    const std::lock_guard lock(mutex);
    std::shared_ptr<Spares> shared = contexts.lock();
    if (!shared) contexts = shared = std::make_shared<Spares>();
    return shared;
}

Agreement::Agreement(const EcKey& own)
    : curve_(own.curve()),
      private_(to_secret(own.private_value())),
      public_(to_bytes(own.public_value())),
      overlap_(own.overlap_) {
    if (is_weierstrass(curve_)) {
        numbers_.reset(require(BN_CTX_secure_new_ex(crypto_context()), "allocate numbers"));
    } else {
        maker_.reset(require(EVP_PKEY_CTX_new_from_name(crypto_context(), provider_name(name_of(curve_)), nullptr),
                             "prepare a key"));
        require(EVP_PKEY_fromdata_init(maker_.get()), "prepare a key");
        peer_ = raw_handle(curve_, own.public_value(), EVP_PKEY_new_raw_public_key_ex);
    }
}

std::optional<Secret> Agreement::with(ByteView peer, Cofactor cofactor) {
    return is_weierstrass(curve_) ? with_weierstrass(peer, cofactor) : with_montgomery(peer);
}

PkeyContext Agreement::new_montgomery_context() {
    // With the public half given, OpenSSL does not compute it.
    std::array parts{OSSL_PARAM_construct_octet_string(OSSL_PKEY_PARAM_PRIV_KEY, private_.data(), private_.size()),
                     OSSL_PARAM_construct_octet_string(OSSL_PKEY_PARAM_PUB_KEY, public_.data(), public_.size()),
                     OSSL_PARAM_construct_end()};
    EVP_PKEY* made = nullptr;
    require(EVP_PKEY_fromdata(maker_.get(), &made, EVP_PKEY_KEYPAIR, parts.data()), "build a key");
    return Key(Pkey(made)).context(EVP_PKEY_derive_init);
}

// One key object takes each peer's point in turn, since making one takes OpenSSL's global locks.
std::optional<Secret> Agreement::with_montgomery(ByteView peer) {
    Secret secret(facts_of(curve_).size);
    std::size_t size = secret.size();
    if (peer.size() != size) return std::nullopt;
    require(EVP_PKEY_set1_encoded_public_key(peer_.get(), peer.data(), peer.size()), "read a peer's key");
    const std::shared_ptr<Spares> contexts = overlap_->join();
    const auto context =
        contexts->borrow<PkeyContext>([&] { return std::make_shared<PkeyContext>(new_montgomery_context()); });
    require(EVP_PKEY_derive_set_peer_ex(context->get(), peer_.get(), 0), "set a peer's key");
    if (EVP_PKEY_derive(context->get(), secret.data(), &size) != 1) return std::nullopt; // the secret is all zero
    return secret;
}

// EVP would build a whole group for every peer, which costs a third as much as the multiplication.
std::optional<Secret> Agreement::with_weierstrass(ByteView peer, Cofactor cofactor) {
    const CurvePoint point = decode_point(curve_, peer, numbers_.get());
    if (!point) return std::nullopt;
    const EC_GROUP* group = group_of(curve_);
    if (cofactor == Cofactor::applied && facts_of(curve_).has_cofactor) {
        const CurvePoint given(require(EC_POINT_dup(point.get(), group), "copy a point"));
        require(EC_POINT_mul(group, point.get(), nullptr, given.get(), EC_GROUP_get0_cofactor(group), numbers_.get()),
                "multiply a point");
    }
    const CurvePoint product = new_point(curve_);
    const BigNumber x = secret_number({});
    Secret secret(facts_of(curve_).size);
    require(EC_POINT_mul(group, product.get(), nullptr, point.get(), secret_number(private_).get(), numbers_.get()),
            "multiply a point");
    require(EC_POINT_get_affine_coordinates(group, product.get(), x.get(), nullptr, numbers_.get()), "read a point");
    require(BN_bn2binpad(x.get(), secret.data(), static_cast<int>(secret.size())), "write a secret");
    return secret;
}

Secret EcKey::ladder_scalar() const {
    Secret scalar = private_;
    if (curve_ == Curve::p256) {
        std::reverse(scalar.begin(), scalar.end());
    } else { // RFC 7748 section 5
        scalar.front() &= 248;
        scalar.back() = static_cast<std::uint8_t>((scalar.back() & 127) | 64);
    }
    return scalar;
}

} // namespace clhsm::host

#include "clients/rsu/format/curves.h"

#include <openssl/err.h>
#include <openssl/objects.h>

namespace clhsm::rsu {
namespace {

struct NamedCurve {
    explicit NamedCurve(int nid) : group(EC_GROUP_new_by_curve_name(nid)) {
        const ASN1_OBJECT* name = OBJ_nid2obj(nid);
        require_openssl(group != nullptr && name != nullptr);
        identifier = Writer().number(V_ASN1_OBJECT).octets({OBJ_get0_data(name), OBJ_length(name)}).bytes;
        const BIGNUM* n = EC_GROUP_get0_order(group);
        order = bytes_of_number(n, static_cast<std::size_t>(BN_num_bytes(n)));
    }

    const EC_GROUP* group;
    Bytes identifier;
    Bytes order;
};

// Each is made when it is first needed, since not every OpenSSL has the Brainpool curves.
template <int nid>
const NamedCurve& curve_named() {
    static const Immortal<NamedCurve> curve(nid);
    return *curve;
}

const NamedCurve& named(Curve curve) {
    constexpr std::array makers{curve_named<NID_X9_62_prime256v1>, curve_named<NID_brainpoolP256r1>,
                                curve_named<NID_brainpoolP384r1>, curve_named<NID_secp384r1>};
    return makers.at(static_cast<std::size_t>(curve))();
}

} // namespace

const EC_GROUP* group_of(Curve curve) { return named(curve).group; }
ByteView identifier_of(Curve curve) { return named(curve).identifier; }

std::optional<Curve> curve_with(ByteView identifier) {
    for (const Curve curve : {Curve::p256, Curve::p384, Curve::brainpool256, Curve::brainpool384}) {
        if (same_bytes(identifier, identifier_of(curve))) return curve;
    }
    return std::nullopt;
}

Number number_of(ByteView big_endian) {
    Number number(BN_bin2bn(big_endian.data(), static_cast<int>(big_endian.size()), nullptr));
    require_openssl(number != nullptr);
    return number;
}

Bytes bytes_of_number(const BIGNUM* number, std::size_t size) {
    Bytes bytes(size);
    require_openssl(BN_bn2binpad(number, bytes.data(), static_cast<int>(size)) > 0);
    return bytes;
}

CurvePoint decode_point(Curve curve, ByteView encoded) {
    CurvePoint point(EC_POINT_new(group_of(curve)));
    require_openssl(point != nullptr);
    ERR_set_mark();
    if (EC_POINT_oct2point(group_of(curve), point.get(), encoded.data(), encoded.size(), nullptr) != 1) point.reset();
    ERR_pop_to_mark();
    return point;
}

Bytes encode_point(Curve curve, const EC_POINT* point, point_conversion_form_t form) {
    if (EC_POINT_is_at_infinity(group_of(curve), point) == 1) return {};
    Bytes encoded(1 + size_on(curve) * (form == POINT_CONVERSION_COMPRESSED ? 1 : 2));
    require_openssl(EC_POINT_point2oct(group_of(curve), point, form, encoded.data(), encoded.size(), nullptr) != 0);
    return encoded;
}

Bytes reconstruct_key(Curve curve, ByteView point, ByteView digest, ByteView issuer_key) {
    const CurvePoint sum = decode_point(curve, point);
    const CurvePoint issuer = decode_point(curve, issuer_key);
    if (!sum || !issuer) return {};
    const EC_GROUP* group = group_of(curve);
    require_openssl(EC_POINT_mul(group, sum.get(), nullptr, sum.get(), number_of(digest).get(), nullptr) == 1 &&
                    EC_POINT_add(group, sum.get(), sum.get(), issuer.get(), nullptr) == 1);
    return encode_point(curve, sum.get(), POINT_CONVERSION_COMPRESSED);
}

Bytes negated_scalar(Curve curve, ByteView s) {
    Bytes negated = named(curve).order;
    unsigned borrow = 0;
    for (std::size_t at = negated.size(); at-- > 0;) {
        const unsigned difference = negated[at] - borrow - s[at];
        negated[at] = static_cast<std::uint8_t>(difference);
        borrow = difference >> 31;
    }
    return negated;
}

} // namespace clhsm::rsu

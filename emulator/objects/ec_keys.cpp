#include "emulator/objects/ec_keys.h"

#include "emulator/objects/rules.h"
#include "support/der.h"
#include "support/text.h"

#include <openssl/objects.h>

namespace clhsm::emulator {
namespace {

using host::Curve;

struct OtherName {
    der::Tag tag;
    std::string_view contents;
    Curve curve;
};

// PKCS#11's names, and OpenPGP's identifiers, which Luna clients use.
constexpr std::array<OtherName, 6> other_names{{
    {der::printable_string, "curve25519", Curve::x25519},
    {der::printable_string, "curve448", Curve::x448},
    {der::printable_string, "edwards25519", Curve::ed25519},
    {der::printable_string, "edwards448", Curve::ed448},
    {der::object_identifier, "\x2b\x06\x01\x04\x01\x97\x55\x01\x05\x01", Curve::x25519},
    {der::object_identifier, "\x2b\x06\x01\x04\x01\xda\x47\x0f\x01", Curve::ed25519},
}};

std::optional<Curve> curve_named(ByteView parameters) {
    if (!parameters.empty() && parameters[0] == der::sequence) return host::curve_with_parameters(parameters);
    for (const OtherName& name : other_names) {
        const auto contents = der::unwrap(name.tag, parameters);
        if (contents && text_of(*contents) == name.contents) return name.curve;
    }
    const auto identifier = der::unwrap(der::object_identifier, parameters);
    for (std::size_t index = 0; identifier && index < host::all_curves.size(); index++) {
        const ASN1_OBJECT* known = OBJ_nid2obj(host::all_curves.at(index).nid);
        if (same_bytes(*identifier, {OBJ_get0_data(known), OBJ_length(known)})) return static_cast<Curve>(index);
    }
    return std::nullopt;
}

// Clients that hold a key as a big integer drop its leading zeros or add one for the sign, on any curve.
Secret fixed_size_scalar(Curve curve, ByteView value) {
    const host::CurveFacts& facts = host::facts_of(curve);
    if (facts.form != host::CurveForm::weierstrass) value = bare_point(curve, value);
    const std::size_t size = facts.private_size();
    while (value.size() > size && value.front() == 0) value = value.subspan(1);
    require(!value.empty() && value.size() <= size, CKR_ATTRIBUTE_VALUE_INVALID,
            "the private key's length does not suit its curve");
    return join<Secret>({Bytes(size - value.size()), value});
}

} // namespace

CK_KEY_TYPE key_type_of(Curve curve) {
    const host::CurveForm form = host::facts_of(curve).form;
    return form == host::CurveForm::weierstrass ? CKK_EC
           : form == host::CurveForm::edwards   ? CKK_EC_EDWARDS
                                                : CKK_EC_MONTGOMERY;
}

Curve curve_of(const Attributes& key) {
    const ByteView parameters = key.bytes(CKA_EC_PARAMS);
    if (const std::optional<Curve> curve = curve_named(parameters)) {
        require(key_type_of(*curve) == key.number(CKA_KEY_TYPE), CKR_TEMPLATE_INCONSISTENT,
                "the curve is not of the form that CKA_KEY_TYPE or the mechanism says");
        return *curve;
    }
    const bool names_some_curve =
        parameters.size() >= 3 && (parameters[0] == der::sequence || der::unwrap(der::object_identifier, parameters) ||
                                   der::unwrap(der::printable_string, parameters));
    require(names_some_curve, CKR_DOMAIN_PARAMS_INVALID, "CKA_EC_PARAMS is not the DER name of a curve");
    throw Error(CKR_CURVE_NOT_SUPPORTED, "the module does not have that curve");
}

ByteView bare_point(Curve curve, ByteView point) {
    const std::optional<ByteView> inner = der::unwrap(der::octet_string, point);
    const host::CurveFacts& facts = host::facts_of(curve);
    if (!inner) return point;
    const bool fits = facts.form == host::CurveForm::weierstrass
                          ? inner->size() == 1 + facts.size || inner->size() == 1 + 2 * facts.size
                          : inner->size() == facts.size;
    return fits ? *inner : point;
}

std::shared_ptr<const host::EcKey> read_ec_key(const Attributes& key) {
    const Curve curve = curve_of(key);
    if (has_secrets(key)) return host::EcKey::from_private(curve, fixed_size_scalar(curve, key.bytes(CKA_VALUE)));
    const ByteView point = bare_point(curve, key.bytes(CKA_EC_POINT));
    require(host::encoded_point_size(curve, point) == point.size(), CKR_ATTRIBUTE_VALUE_INVALID,
            "CKA_EC_POINT is not an encoded point");
    return host::EcKey::from_public(curve, point);
}

void write_ec_key(Attributes& object, const host::EcKey& key) {
    if (!object.has(CKA_EC_PARAMS)) object.set(CKA_EC_PARAMS, host::identifier_of(key.curve()));
    require(curve_of(object) == key.curve(), CKR_TEMPLATE_INCONSISTENT, "the key is not on the template's curve");
    if (const auto given = object.find(CKA_EC_POINT)) {
        require(key.has_point(bare_point(key.curve(), *given)), CKR_TEMPLATE_INCONSISTENT,
                "CKA_EC_POINT is not this private key's public key");
    }
    object.set(CKA_EC_POINT, der::wrap(der::octet_string, {key.public_value()}));
    if (has_secrets(object)) object.set(CKA_VALUE, key.private_value());
}

} // namespace clhsm::emulator

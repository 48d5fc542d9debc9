#include "emulator/objects/keys.h"

#include "emulator/objects/rules.h"
#include "host/error.h"
#include "support/text.h"

#include <array>

namespace clhsm::emulator {
namespace {

using host::Curve;
using host::scalar_size;

constexpr std::uint8_t der_octet_string = 0x04;

struct CurveName {
    std::string_view der;
    Curve curve;
};

constexpr std::array<CurveName, 4> curve_names{{
    {"06082a8648ce3d030107", Curve::p256},
    {"06032b656e", Curve::x25519},               // RFC 8410
    {"060a2b060104019755010501", Curve::x25519}, // OpenPGP's, which Luna clients use
    {"130a63757276653235353139", Curve::x25519}, // the PrintableString "curve25519"
}};

// An OID, a name or explicit parameters, judged by the outer tag and a short length.
bool names_some_curve(ByteView der) {
    if (der.size() < 3) return false;
    return der[0] == 0x30 || ((der[0] == 0x06 || der[0] == 0x13) && der[1] == der.size() - 2);
}

// Clients that hold a key as a big integer drop its leading zeros or add one for the sign, on either curve.
Secret fixed_size_scalar(Curve curve, ByteView value) {
    if (curve == Curve::x25519) value = bare_point(curve, value);
    while (value.size() > scalar_size && value.front() == 0) value = value.subspan(1);
    require(!value.empty() && value.size() <= scalar_size, CKR_ATTRIBUTE_VALUE_INVALID, "a private key has 32 bytes");
    return join<Secret>({Bytes(scalar_size - value.size()), value});
}

} // namespace

Curve curve_of(const Attributes& key) {
    const CK_KEY_TYPE type = key.number(CKA_KEY_TYPE);
    require(type == CKK_EC || type == CKK_EC_MONTGOMERY, CKR_ATTRIBUTE_VALUE_INVALID,
            "CKA_KEY_TYPE must be CKK_EC or CKK_EC_MONTGOMERY");
    const ByteView parameters = key.bytes(CKA_EC_PARAMS);
    for (const CurveName& name : curve_names) {
        if (!same_bytes(parameters, hex(name.der))) continue;
        require((name.curve == Curve::p256) == (type == CKK_EC), CKR_TEMPLATE_INCONSISTENT,
                "P-256 goes with CKK_EC, and X25519 with CKK_EC_MONTGOMERY");
        return name.curve;
    }
    require(names_some_curve(parameters), CKR_DOMAIN_PARAMS_INVALID, "CKA_EC_PARAMS is not the DER name of a curve");
    throw Error(CKR_CURVE_NOT_SUPPORTED, "the curves are P-256 and X25519, by name");
}

ByteView bare_point(Curve curve, ByteView point) {
    if (point.size() < 2 || point[0] != der_octet_string || point[1] != point.size() - 2) return point;
    const ByteView inner = point.subspan(2);
    const bool fits = curve == Curve::x25519 ? inner.size() == scalar_size
                                             : inner.size() == 1 + scalar_size || inner.size() == 1 + 2 * scalar_size;
    return fits ? inner : point;
}

std::shared_ptr<const host::EcKey> read_ec_key(const Attributes& key) {
    const Curve curve = curve_of(key);
    const bool is_private = key.number(CKA_CLASS) == CKO_PRIVATE_KEY;
    try {
        if (is_private) return host::EcKey::from_private(curve, fixed_size_scalar(curve, key.bytes(CKA_VALUE)));
        const ByteView point = bare_point(curve, key.bytes(CKA_EC_POINT));
        require(host::encoded_point_size(curve, point) == point.size(), CKR_ATTRIBUTE_VALUE_INVALID,
                "CKA_EC_POINT is not an encoded point");
        return host::EcKey::from_public(curve, point);
    } catch (const host::InvalidKey& error) {
        throw Error(is_private ? CKR_ATTRIBUTE_VALUE_INVALID : CKR_PUBLIC_KEY_INVALID, error.what());
    }
}

void write_ec_key(Attributes& object, const host::EcKey& key) {
    const ByteView point = key.public_value();
    const std::array<std::uint8_t, 2> header{der_octet_string, static_cast<std::uint8_t>(point.size())};
    object.set(CKA_EC_POINT, join({header, point}));

    // RFC 5480 and RFC 8410, up to the point.
    const Bytes info_start = hex(key.curve() == Curve::p256 ? "3059301306072a8648ce3d020106082a8648ce3d030107034200"
                                                            : "302a300506032b656e032100");
    if (const auto given = object.find(CKA_PUBLIC_KEY_INFO); given && given->empty()) object.erase(CKA_PUBLIC_KEY_INFO);
    object.agree_on(CKA_PUBLIC_KEY_INFO, join({info_start, point}));
    if (is_secret(object, CKA_VALUE)) object.set(CKA_VALUE, key.private_value());
}

void write_secret_key(Attributes& object, ByteView value) {
    const CK_KEY_TYPE type = object.number(CKA_KEY_TYPE);
    require(type == CKK_GENERIC_SECRET || type == CKK_AES, CKR_ATTRIBUTE_VALUE_INVALID,
            "a secret key's CKA_KEY_TYPE must be CKK_GENERIC_SECRET or CKK_AES");
    const bool fits = type == CKK_AES ? value.size() == 16 || value.size() == 24 || value.size() == 32 : !value.empty();
    require(fits, CKR_ATTRIBUTE_VALUE_INVALID, "the key's length does not suit its type");
    object.agree_on(CKA_VALUE_LEN, bytes_of_value(CK_ULONG{value.size()}));
    object.set(CKA_VALUE, value);
}

Attributes import_key(const Attributes& requested) {
    Attributes object = complete_template(requested);
    if (object.number(CKA_CLASS) == CKO_SECRET_KEY) {
        write_secret_key(object, requested.bytes(CKA_VALUE));
        return object;
    }
    const auto key = read_ec_key(object);
    if (const auto given = requested.find(CKA_EC_POINT)) {
        const ByteView point = bare_point(key->curve(), *given);
        require(same_bytes(point, key->public_value()) || same_bytes(point, compress_point(key->public_value())),
                CKR_TEMPLATE_INCONSISTENT, "CKA_EC_POINT is not this private key's public key");
    }
    write_ec_key(object, *key);
    return object;
}

} // namespace clhsm::emulator

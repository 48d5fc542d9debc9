// The named curves. Only X25519 and P-256 have kernels.
#pragma once

#include "host/crypto/library.h"

#include <openssl/obj_mac.h>

#include <array>
#include <optional>

namespace clhsm::host {

enum class CurveForm { weierstrass, montgomery, edwards };

// An index into all_curves. Those that the code singles out have names.
enum class Curve : std::size_t { x25519, p256, x448, ed25519, ed448 };

struct CurveFacts {
    int nid;
    CurveForm form;
    std::size_t bits;
    std::size_t size; // of a coordinate and a shared secret
    std::size_t order_bits = 0;
    bool has_cofactor = false; // among the Weierstrass curves, just the binary ones do

    // Also that of each half of a signature.
    constexpr std::size_t private_size() const { return order_bits != 0 ? (order_bits + 7) / 8 : size; }
};

constexpr CurveFacts weierstrass(int nid, std::size_t bits, std::size_t order_bits = 0) {
    return {nid, CurveForm::weierstrass, bits, (bits + 7) / 8, order_bits != 0 ? order_bits : bits};
}
constexpr CurveFacts binary(int nid, std::size_t bits, std::size_t order_bits) {
    return {nid, CurveForm::weierstrass, bits, (bits + 7) / 8, order_bits, true};
}

// Those of under 160 bits are broken, and binary fields of composite degree are open to Weil descent.
inline constexpr auto all_curves = std::to_array<CurveFacts>({
    {NID_X25519, CurveForm::montgomery, 255, 32},
    weierstrass(NID_X9_62_prime256v1, 256),
    {NID_X448, CurveForm::montgomery, 448, 56},
    {NID_ED25519, CurveForm::edwards, 255, 32},
    {NID_ED448, CurveForm::edwards, 448, 57},
    weierstrass(NID_X9_62_prime192v1, 192),
    weierstrass(NID_secp224r1, 224),
    weierstrass(NID_secp384r1, 384),
    weierstrass(NID_secp521r1, 521),
    weierstrass(NID_secp256k1, 256),
    weierstrass(NID_brainpoolP160r1, 160),
    weierstrass(NID_brainpoolP160t1, 160),
    weierstrass(NID_brainpoolP192r1, 192),
    weierstrass(NID_brainpoolP192t1, 192),
    weierstrass(NID_brainpoolP224r1, 224),
    weierstrass(NID_brainpoolP224t1, 224),
    weierstrass(NID_brainpoolP256r1, 256),
    weierstrass(NID_brainpoolP256t1, 256),
    weierstrass(NID_brainpoolP320r1, 320),
    weierstrass(NID_brainpoolP320t1, 320),
    weierstrass(NID_brainpoolP384r1, 384),
    weierstrass(NID_brainpoolP384t1, 384),
    weierstrass(NID_brainpoolP512r1, 512),
    weierstrass(NID_brainpoolP512t1, 512),
    weierstrass(NID_secp160k1, 160, 161),
    weierstrass(NID_secp160r1, 160, 161),
    weierstrass(NID_secp160r2, 160, 161),
    weierstrass(NID_secp192k1, 192),
    weierstrass(NID_secp224k1, 224, 225),
    weierstrass(NID_X9_62_prime192v2, 192),
    weierstrass(NID_X9_62_prime192v3, 192),
    weierstrass(NID_X9_62_prime239v1, 239),
    weierstrass(NID_X9_62_prime239v2, 239),
    weierstrass(NID_X9_62_prime239v3, 239),
    binary(NID_sect163k1, 163, 163),
    binary(NID_sect163r1, 163, 162),
    binary(NID_sect163r2, 163, 163),
    binary(NID_sect193r1, 193, 193),
    binary(NID_sect193r2, 193, 193),
    binary(NID_sect233k1, 233, 232),
    binary(NID_sect233r1, 233, 233),
    binary(NID_sect239k1, 239, 238),
    binary(NID_sect283k1, 283, 281),
    binary(NID_sect283r1, 283, 282),
    binary(NID_sect409k1, 409, 407),
    binary(NID_sect409r1, 409, 409),
    binary(NID_sect571k1, 571, 570),
    binary(NID_sect571r1, 571, 570),
    binary(NID_X9_62_c2pnb163v1, 163, 163),
    binary(NID_X9_62_c2pnb163v2, 163, 162),
    binary(NID_X9_62_c2pnb163v3, 163, 162),
    binary(NID_X9_62_c2tnb191v1, 191, 191),
    binary(NID_X9_62_c2tnb191v2, 191, 190),
    binary(NID_X9_62_c2tnb191v3, 191, 189),
    binary(NID_X9_62_c2tnb239v1, 239, 238),
    binary(NID_X9_62_c2tnb239v2, 239, 237),
    binary(NID_X9_62_c2tnb239v3, 239, 236),
    binary(NID_X9_62_c2tnb359v1, 359, 353),
    binary(NID_X9_62_c2tnb431r1, 431, 418),
});

constexpr const CurveFacts& facts_of(Curve curve) { return all_curves[static_cast<std::size_t>(curve)]; }

// The size on both of the curves that have kernels.
constexpr std::size_t scalar_size = 32;

std::optional<Curve> curve_with_nid(int nid);
// The named curve that these explicit parameters (SEC 1 section C.2) spell out, if there is one.
std::optional<Curve> curve_with_parameters(ByteView der);
const char* name_of(Curve curve);
// Its object identifier, in DER.
Bytes identifier_of(Curve curve);
// For a Weierstrass curve.
const EC_GROUP* group_of(Curve curve);

// The size of the encoded point that starts `bytes`, which may be more than there is. Nothing if its first byte
// names no encoding: SEC 1's hybrid forms and infinity are refused.
inline std::optional<std::size_t> encoded_point_size(Curve curve, ByteView bytes) {
    const CurveFacts& facts = facts_of(curve);
    if (facts.form != CurveForm::weierstrass) return facts.size;
    if (bytes.empty() || bytes[0] < 2 || bytes[0] > 4) return std::nullopt;
    return 1 + (bytes[0] == 4 ? 2 : 1) * facts.size;
}

} // namespace clhsm::host

// Whole authentication vectors from the results of f1 to f5. The module makes them so, and so does a client of a token
// that has only those functions.
#pragma once

#include "support/bytes.h"

#include <array>

namespace clhsm {

// The values are the function codes (FC) of the keys' derivations.
enum class VectorKind : std::uint8_t {
    umts = 0,
    eps = 0x10,           // TS 33.401 annex A.2
    eap_aka_prime = 0x20, // TS 33.402 annex A.2
    five_g = 0x6a,        // TS 33.501 annex A.2
};
constexpr std::uint8_t xres_star_code = 0x6b; // TS 33.501 annex A.4
constexpr std::size_t derived_key_size = 32;
constexpr std::size_t xres_star_size = 16;
constexpr std::size_t longest_network_name = 255;

struct Quintet {
    ByteView rand, xres, ck_and_ik, masked_sqn, amf, mac;
};

// Writes RAND, AUTN, the key or keys, and XRES or XRES*. `hmac` is HMAC-SHA-256 under CK and IK. It has `update` and
// `finish`, after which it starts another message.
template <class Hmac>
void write_vector(VectorKind kind, ByteView network, const Quintet& parts, Hmac& hmac, ByteSpan vector) {
    auto end = vector.begin();
    const auto put = [&](ByteView part) { end = std::copy(part.begin(), part.end(), end); };
    for (const ByteView part : {parts.rand, parts.masked_sqn, parts.amf, parts.mac}) put(part);

    // TS 33.220 annex B.2.
    std::array<std::uint8_t, derived_key_size> derived{};
    const auto derive = [&](std::uint8_t code, std::initializer_list<ByteView> parameters) {
        std::array<std::uint8_t, longest_network_name + 64> message; // NOLINT(*-member-init): this runs for each vector
        auto* next = message.begin();
        *next++ = code;
        for (const ByteView parameter : parameters) {
            next = std::copy(parameter.begin(), parameter.end(), next);
            *next++ = 0;
            *next++ = static_cast<std::uint8_t>(parameter.size());
        }
        hmac.update({message.begin(), next});
        hmac.finish(derived);
        return ByteView(derived);
    };
    put(kind == VectorKind::umts ? parts.ck_and_ik
                                 : derive(static_cast<std::uint8_t>(kind), {network, parts.masked_sqn}));
    put(kind == VectorKind::five_g ? derive(xres_star_code, {network, parts.rand, parts.xres}).last(xres_star_size)
                                   : parts.xres);
    wipe(derived.data(), derived.size());
}

} // namespace clhsm

// The parts of IEEE 1609.2's structures that a verifier needs, as views of the bytes that came.
#pragma once

#include "clients/rsu/coer.h"

#include <optional>

namespace clhsm::rsu {

// Ieee1609Dot2Data within one another, the outermost included.
constexpr int max_depth = 4;
constexpr std::size_t max_chain_length = 8;
constexpr std::size_t max_permissions = 64;

// In the order of the standard's choices.
enum class Curve : std::uint8_t { p256, brainpool256, brainpool384, p384 };
// Of a coordinate, and of the hash that goes with the curve.
constexpr std::size_t size_on(Curve curve) { return curve <= Curve::brainpool256 ? 32 : 48; }

using Id = std::uint64_t;   // a HashedId8
using Time = std::uint64_t; // a Time64: microseconds of TAI since 2004

struct Point {
    std::uint8_t form = 0; // 2 or 3 as in SEC 1, or 0 if there is only x
    ByteView x{};
};

struct Signature {
    Curve curve = Curve::p256;
    Point r{};
    ByteView s{};
};

// Hashes are of the canonical form, in which keys are compressed and r is x alone. These turn what came into that.
struct Edit {
    ByteView original;
    Bytes replacement;
};
using Edits = std::vector<Edit>;
Bytes canonical(ByteView part, const Edits& edits);

struct Certificate {
    ByteView whole;
    ByteView to_be_signed;
    bool is_implicit = false;
    std::optional<Id> issuer; // none if it is self-signed
    std::size_t issuer_hash_size = 0;
    Time start = 0;
    Time end = 0;
    ByteView app_permissions; // these two are encoded, and empty if absent
    ByteView issue_permissions;
    Curve curve = Curve::p256; // an implicit one has its issuer's instead
    Point key;                 // or the reconstruction value
    Signature signature;
};

struct SignedMessage {
    std::size_t hash_size = 0;
    ByteView to_be_signed;
    ByteView payload;
    bool is_nested = false;
    bool is_for_sessions = false; // it has a pduFunctionalType, as in a TLS handshake (ISO 21177)
    std::uint32_t psid = 0;
    std::optional<Time> generation_time;
    std::optional<Time> expiry_time;
    // A message that is signed by "self" has neither of these.
    std::optional<Id> signer_digest;
    ByteView certificates; // end to end, the signer's first
    Certificate signer;
    Signature signature;
};

// These add to `edits`, and leave a fault with the reader. Neither requires the reader's end.
Certificate read_certificate(Reader& reader, Edits& edits);
SignedMessage read_signed_message(Reader& reader, Edits& edits);

} // namespace clhsm::rsu

// The parts of IEEE 1609.2's structures that a verifier needs, as views of the bytes that came.
#pragma once

#include "clients/rsu/format/regions.h"

#include <optional>
#include <stdexcept>

namespace clhsm::rsu {

// A certificate, a list or a key that is not fit for what it was given for.
class Unfit : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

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

using LinkageValue = std::array<std::uint8_t, 9>;

struct Linkage {
    std::uint16_t period = 0; // iCert
    LinkageValue value{};
    std::optional<std::uint32_t> group_index{}; // jValue
    LinkageValue group_value{};
};

struct Certificate {
    enum class IdKind : std::uint8_t { linkage, name, binary, none };

    // Nothing for another kind of id.
    std::optional<Linkage> linkage() const;

    ByteView whole;
    ByteView to_be_signed;
    bool is_implicit = false;
    IdKind id_kind = IdKind::none;
    bool may_request = false; // other certificates, or its own successor
    std::optional<std::uint8_t> assurance;
    std::uint16_t crl_series = 0;
    std::uint32_t craca = 0;  // the HashedId3 of the authority that would revoke it
    std::optional<Id> issuer; // none if it is self-signed
    std::size_t issuer_hash_size = 0;
    Time start = 0;
    Time end = 0;
    ByteView id;
    ByteView region; // these five are encoded, and empty if absent
    ByteView app_permissions;
    ByteView issue_permissions;
    ByteView app_extensions;
    ByteView issue_extensions;
    Curve curve = Curve::p256; // an implicit one has its issuer's instead
    Point key;                 // or the reconstruction value
    Signature signature;
};

// The optional fields of a HeaderInfo: the bits of its preamble, and above them those of its extensions.
enum HeaderField : unsigned {
    has_generation_time = 0x40,
    has_expiry_time = 0x20,
    has_location = 0x10,
    has_learning_request = 0x08,
    has_missing_crl = 0x04,
    has_encryption_key = 0x02,
    has_inline_request = 0x100,
    has_requested_certificate = 0x200,
    has_functional_type = 0x400, // as in a TLS handshake (ISO 21177)
};

struct SignedMessage {
    // It is far too large to be made anew for each of millions.
    void clear() {
        payload = requests = offered = certificates = {};
        is_nested = false;
        generation_time = expiry_time = signer_digest = std::nullopt;
        location.reset();
        signer.reset();
    }

    std::size_t hash_size = 0;
    ByteView to_be_signed;
    ByteView payload;
    bool is_nested = false;
    unsigned fields = 0;
    std::uint32_t psid = 0;
    std::optional<Time> generation_time;
    std::optional<Time> expiry_time;
    std::optional<Position> location;
    ByteView requests; // HashedId3s, end to end
    ByteView offered;  // the requestedCertificate, not yet read
    // A message that is signed by "self" has neither a digest nor certificates.
    std::optional<Id> signer_digest;
    ByteView certificates; // end to end, the signer's first
    std::optional<Certificate> signer;
    Signature signature;
};

// An EncryptedData, with the last of its recipients that has a key under ECIES.
struct EncryptedData {
    std::optional<Curve> curve;
    bool is_for_bare_key = false; // a rekRecipInfo, and not one that names a certificate
    Point ephemeral;
    ByteView key_and_tag;
    ByteView nonce; // empty unless the cipher is AES-CCM
    ByteView ciphertext;
};

enum Content : unsigned { unsecured_data, signed_data, encrypted_data };

// These leave a fault with the reader, and do not require its end. Some add to `edits`.
unsigned read_content_type(Reader& reader);
Certificate read_certificate(Reader& reader, Edits& edits);
ByteView take_certificate(Reader& reader);
void read_signed_message(Reader& reader, Edits& edits, SignedMessage& message);
EncryptedData read_encrypted_data(Reader& reader);

// One that stands alone, with its own edits.
struct WholeCertificate : Certificate {
    // Throws Unfit.
    explicit WholeCertificate(ByteView encoded);

    Edits edits;
};

// The same for a signed message. A fault stays with the reader. A hash that does not suit the curve is none here,
// since OpenSCMS has such signatures in chain files whose certificates are sound.
struct Envelope {
    explicit Envelope(Reader& reader);

    Edits edits;
    SignedMessage message;
};

} // namespace clhsm::rsu

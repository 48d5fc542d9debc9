// A function for each type of the standard's ASN.1 modules. Where the standard calls a choice critical, an unknown
// alternative is a fault. Any other, and every unknown extension of a sequence, is skipped.
#include "clients/rsu/format/structures.h"

#include "clhsm/rsu.h"
#include "clients/rsu/format/permissions.h"

#include <array>

namespace clhsm::rsu {
namespace {

constexpr unsigned has_extensions = 0x80;

// Reads an alternative from after an extension marker. An edit within it changes the length before it.
template <class Read>
void within_open_type(Reader& reader, Edits& edits, const Read& read) {
    const ByteView start = reader.rest();
    const ByteView contents = reader.octets();
    Reader inner = reader.over(contents);
    Edits inner_edits;
    read(inner, inner_edits);
    inner.require_end();
    if (!inner_edits.empty() && reader.is_sound())
        edits.push_back({reader.since(start), Writer().octets(canonical(contents, inner_edits)).bytes});
}

enum class PointUse { key, r_in_signed_data, last_r };

Point read_point(Reader& reader, Edits& edits, std::size_t size, PointUse use) {
    enum { x_only, fill, even, odd, uncompressed };
    const ByteView start = reader.rest();
    const unsigned form = reader.choice();
    reader.require(form <= uncompressed && form != fill && (form != x_only || use != PointUse::key),
                   "a point lacks a coordinate");
    Point point{static_cast<std::uint8_t>(form), reader.take(size)};
    if (form == uncompressed) {
        const ByteView y = reader.take(size);
        point.form = static_cast<std::uint8_t>(y.empty() ? 0 : even + (y.back() & 1));
    }
    const unsigned wanted = use == PointUse::key ? point.form : unsigned{x_only};
    if (form != wanted && use != PointUse::last_r && reader.is_sound())
        edits.push_back({reader.since(start), Writer().choice(wanted).raw(point.x).bytes});
    return point;
}

// Signatures and verification keys are choices of the same curves.
template <class Read>
Curve read_on_curve(Reader& reader, Edits& edits, const Read& read) {
    const unsigned alternative = reader.choice();
    if (!reader.require(alternative <= static_cast<unsigned>(Curve::p384), "its curve is not supported")) return {};
    const auto curve = static_cast<Curve>(alternative);
    if (size_on(curve) == 32) {
        read(reader, edits, size_on(curve));
    } else {
        within_open_type(reader, edits, [&](Reader& inner, Edits& within) { read(inner, within, size_on(curve)); });
    }
    return curve;
}

Signature read_signature(Reader& reader, Edits& edits, PointUse use) {
    Signature signature;
    signature.curve = read_on_curve(reader, edits, [&](Reader& inner, Edits& within, std::size_t size) {
        signature.r = read_point(inner, within, size, use);
        signature.s = inner.take(size);
    });
    return signature;
}

std::size_t read_hash_size(Reader& reader) {
    const unsigned algorithm = reader.byte();
    reader.require(algorithm <= 1, "its hash is not supported");
    return algorithm == 0 ? 32 : 48;
}

void read_public_encryption_key(Reader& reader, Edits& edits) {
    reader.require(reader.byte() < 0x80, "a cipher is out of range");
    if (reader.choice() <= 1) {
        read_point(reader, edits, 32, PointUse::key);
    } else {
        reader.octets();
    }
}

Linkage read_linkage(Reader& reader) {
    const bool has_group = reader.preamble(1) != 0;
    Linkage linkage{static_cast<std::uint16_t>(reader.number(2)), reader.array<9>()};
    if (!has_group) return linkage;
    linkage.group_index = static_cast<std::uint32_t>(reader.number(4));
    linkage.group_value = reader.array<9>();
    return linkage;
}

void read_certificate_id(Reader& reader, Certificate& certificate) {
    const unsigned kind = reader.choice();
    if (!reader.require(kind <= 3, "a certificate's id is of an unknown kind")) return;
    certificate.id_kind = static_cast<Certificate::IdKind>(kind);
    const ByteView start = reader.rest();
    if (certificate.id_kind == Certificate::IdKind::linkage) {
        read_linkage(reader);
        certificate.id = reader.since(start);
    } else if (certificate.id_kind != Certificate::IdKind::none) {
        certificate.id = reader.octets();
    }
}

void read_validity(Reader& reader, Certificate& certificate) {
    constexpr Time second = 1000000;
    constexpr std::array<Time, 7> units{
        1, 1000, second, 60 * second, 3600 * second, 216000 * second, 31556952 * second};
    certificate.start = reader.number(4) * second;
    const unsigned unit = reader.choice();
    if (reader.require(unit < units.size(), "a duration has an unknown unit"))
        certificate.end = certificate.start + reader.number(2) * units[unit];
}

void read_to_be_signed_certificate(Reader& reader, Edits& edits, Certificate& certificate) {
    enum : unsigned { region = 0x40, assurance = 0x20, app = 0x10, issue = 0x08, request = 0x04, encryption = 0x01 };
    constexpr unsigned rollover = 0x02;
    const unsigned present = reader.preamble(8);
    certificate.may_request = (present & (request | rollover)) != 0;
    read_certificate_id(reader, certificate);
    certificate.craca = static_cast<std::uint32_t>(reader.number(3));
    certificate.crl_series = static_cast<std::uint16_t>(reader.number(2));
    read_validity(reader, certificate);
    if ((present & region) != 0) certificate.region = take_region(reader);
    if ((present & assurance) != 0) certificate.assurance = static_cast<std::uint8_t>(reader.byte());
    if ((present & app) != 0) certificate.app_permissions = take_app_permissions(reader);
    if ((present & issue) != 0) certificate.issue_permissions = take_group_permissions(reader);
    if ((present & request) != 0) take_group_permissions(reader);
    if ((present & encryption) != 0) read_public_encryption_key(reader, edits);

    reader.require(reader.choice() == (certificate.is_implicit ? 1 : 0), "a certificate's key does not suit its type");
    const auto read_key = [&](Reader& inner, Edits& within, std::size_t size) {
        certificate.key = read_point(inner, within, size, PointUse::key);
    };
    if (certificate.is_implicit) {
        read_key(reader, edits, 32);
    } else {
        certificate.curve = read_on_curve(reader, edits, read_key);
    }
    if ((present & has_extensions) == 0) return;
    reader.each_extension([&](std::size_t index, ByteView contents) {
        if (index == 1) certificate.app_extensions = contents;
        if (index == 2) certificate.issue_extensions = contents;
    });
}

void read_issuer(Reader& reader, Certificate& certificate) {
    const unsigned kind = reader.choice();
    if (kind == 1) {
        certificate.issuer_hash_size = read_hash_size(reader);
        return;
    }
    reader.require(kind == 0 || (kind == 2 && reader.length() == sizeof(Id)), "its issuer's hash is not supported");
    certificate.issuer = reader.number(sizeof(Id));
    certificate.issuer_hash_size = kind == 0 ? 32 : 48;
}

void read_header(Reader& reader, Edits& edits, SignedMessage& message) {
    const unsigned present = reader.preamble(7);
    message.fields = present & ~has_extensions;
    message.psid = reader.whole_number();
    if ((present & has_generation_time) != 0) message.generation_time = reader.number(8);
    if ((present & has_expiry_time) != 0) message.expiry_time = reader.number(8);
    reader.require(!message.expiry_time || message.generation_time < message.expiry_time,
                   "it expires before it is made");
    if ((present & has_location) != 0) {
        message.location = read_position(reader);
        reader.take(2); // the elevation
    }
    if ((present & has_learning_request) != 0) message.requests = reader.take(3);
    if ((present & has_missing_crl) != 0) reader.extensible([&] { reader.take(3 + 2); });
    if ((present & has_encryption_key) != 0) {
        const unsigned kind = reader.choice();
        reader.require(kind <= 1, "an encryption key is of an unknown kind");
        if (kind == 0) read_public_encryption_key(reader, edits);
        if (kind == 1) reader.take(reader.choice() == 0 ? 16 : reader.length());
    }
    if ((present & has_extensions) == 0) return;
    reader.each_extension([&](std::size_t index, ByteView contents) {
        if (index <= 2) message.fields |= has_inline_request << index;
        Reader inner = reader.over(contents);
        if (index == 0) message.requests = inner.take(3 * inner.count());
        if (index == 1) message.offered = contents;
    });
}

void read_ciphertext(Reader& reader, EncryptedData& data) {
    data.nonce = reader.take(reader.choice() == 0 ? 12 : 0);
    data.ciphertext = reader.octets();
}

void require_suitable_hash(Reader& reader, const SignedMessage& message) {
    reader.require(message.hash_size == size_on(message.signature.curve), "its hash does not suit its curve");
}

void read_signed_data(Reader& reader, Edits& edits, SignedMessage& message, int depth);

[[gnu::noinline]] void skip_signed_data(Reader& reader, Edits& edits, int depth) {
    SignedMessage inner;
    read_signed_data(reader, edits, inner, depth);
    require_suitable_hash(reader, inner);
}

void read_payload(Reader& reader, Edits& edits, SignedMessage& message, int depth) {
    enum : unsigned { data = 0x40, hash = 0x20 };
    const unsigned present = reader.preamble(3);
    reader.require(present != 0, "it has no payload");
    if ((present & data) != 0 && reader.require(depth < max_depth, "it is nested too deeply")) {
        const ByteView start = reader.rest();
        const unsigned content = read_content_type(reader);
        if (content == signed_data) {
            skip_signed_data(reader, edits, depth + 1);
        } else if (content == encrypted_data) {
            read_encrypted_data(reader);
        } else {
            message.payload = reader.octets();
        }
        message.is_nested = content != unsecured_data;
        if (message.is_nested) message.payload = reader.since(start);
    }
    if ((present & hash) != 0) {
        const unsigned kind = reader.choice();
        reader.require(kind <= 2, "its payload's hash is of an unknown kind");
        reader.take(kind == 0 ? 32 : reader.length());
    }
    if ((present & has_extensions) == 0) return;
    reader.each_extension([&](std::size_t index, ByteView /*contents*/) {
        reader.require(index != 0, "its signature covers data that is not in it");
    });
}

void read_signer(Reader& reader, Edits& edits, SignedMessage& message) {
    const unsigned kind = reader.choice();
    reader.require(kind <= 2, "its signer is of an unknown kind");
    if (kind == 0) message.signer_digest = reader.number(sizeof(Id));
    if (kind != 1) return;
    const std::size_t count = reader.count(max_chain_length);
    reader.require(count != 0, "its list of certificates is empty");
    const ByteView start = reader.rest();
    message.signer = read_certificate(reader, edits);
    for (std::size_t read = 1; read < count; read++) read_certificate(reader, edits);
    message.certificates = reader.since(start);
}

void read_signed_data(Reader& reader, Edits& edits, SignedMessage& message, int depth) {
    message.hash_size = read_hash_size(reader);
    const ByteView start = reader.rest();
    read_payload(reader, edits, message, depth);
    read_header(reader, edits, message);
    message.to_be_signed = reader.since(start);
    read_signer(reader, edits, message);
    // Nothing hashes the outermost signature.
    message.signature = read_signature(reader, edits, depth == 1 ? PointUse::last_r : PointUse::r_in_signed_data);
}

} // namespace

Bytes canonical(ByteView part, const Edits& edits) {
    Writer result;
    for (const Edit& edit : edits) {
        if (edit.original.data() < part.data() || edit.original.data() >= part.data() + part.size()) continue;
        const auto before = static_cast<std::size_t>(edit.original.data() - part.data());
        result.raw(part.first(before)).raw(edit.replacement);
        part = part.subspan(before + edit.original.size());
    }
    return std::move(result.raw(part).bytes);
}

std::optional<Linkage> Certificate::linkage() const {
    const char* fault = nullptr;
    Reader reader(id, fault);
    return id_kind == IdKind::linkage ? std::optional(read_linkage(reader)) : std::nullopt;
}

unsigned read_content_type(Reader& reader) {
    reader.require(reader.byte() == 3, "its protocol version is not 3");
    return reader.choice();
}

Certificate read_certificate(Reader& reader, Edits& edits) {
    Certificate certificate;
    const ByteView start = reader.rest();
    const bool has_signature = reader.preamble(1) != 0;
    reader.require(reader.byte() == 3, "a certificate's version is not 3");
    certificate.is_implicit = !has_signature;
    reader.require(reader.byte() == (has_signature ? 0 : 1), "a certificate's type does not suit its signature");
    read_issuer(reader, certificate);
    const ByteView signed_start = reader.rest();
    read_to_be_signed_certificate(reader, edits, certificate);
    certificate.to_be_signed = reader.since(signed_start);
    if (has_signature) certificate.signature = read_signature(reader, edits, PointUse::r_in_signed_data);
    certificate.whole = reader.since(start);
    reader.require(certificate.whole.size() <= CLHSM_RSU_MAX_CERTIFICATE, "a certificate has over 4,096 bytes");
    return certificate;
}

ByteView take_certificate(Reader& reader) {
    Edits unused;
    return read_certificate(reader, unused).whole;
}

void read_signed_message(Reader& reader, Edits& edits, SignedMessage& message) {
    message.clear();
    if (reader.require(read_content_type(reader) == signed_data, "it is not signed"))
        read_signed_data(reader, edits, message, 1);
    require_suitable_hash(reader, message);
}

EncryptedData read_encrypted_data(Reader& reader) {
    enum : unsigned { symmetric = 1, by_certificate = 2, bare_key = 4 };
    EncryptedData data;
    Edits unused;
    reader.each([&] {
        const unsigned kind = reader.choice();
        reader.require(kind <= bare_key, "a recipient is of an unknown kind");
        reader.take(sizeof(Id));
        if (kind == symmetric) read_ciphertext(reader, data);
        if (kind < by_certificate) return;
        const unsigned curve = reader.choice();
        if (curve > static_cast<unsigned>(Curve::brainpool256)) return void(reader.octets());
        data.curve = static_cast<Curve>(curve);
        data.is_for_bare_key = kind == bare_key;
        data.ephemeral = read_point(reader, unused, 32, PointUse::last_r);
        data.key_and_tag = reader.take(16 + 16);
    });
    read_ciphertext(reader, data);
    return data;
}

WholeCertificate::WholeCertificate(ByteView encoded) {
    const char* fault = nullptr;
    Reader reader(encoded, fault);
    static_cast<Certificate&>(*this) = read_certificate(reader, edits);
    reader.require_end();
    if (fault != nullptr) throw Unfit(std::string("this is not one IEEE 1609.2 certificate in COER: ") + fault);
}

Envelope::Envelope(Reader& reader) {
    if (reader.require(read_content_type(reader) == signed_data, "it is not signed"))
        read_signed_data(reader, edits, message, 1);
}

} // namespace clhsm::rsu

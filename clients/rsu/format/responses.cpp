#include "clients/rsu/format/responses.h"

#include "clients/rsu/format/permissions.h"

namespace clhsm::rsu {
namespace {

constexpr std::size_t reconstruction_size = 32;

void read_layer(Reader& reader, Response& response, int depth) {
    const auto read_inner = [&](Reader& inner) { read_layer(inner, response, depth + 1); };
    const auto read_plain = [&](bool has_reconstruction) {
        response.certificate = take_certificate(reader);
        if (has_reconstruction) response.reconstruction = reader.take(reconstruction_size);
    };
    if (!reader.require(depth <= max_depth, "it is nested too deeply")) return;
    if (reader.starts_with({3, 0x81}) && depth == 0) {
        Reader payload = reader.over(response.envelope.emplace(reader).message.payload);
        read_inner(payload);
        payload.require_end();
    } else if (reader.starts_with({3})) {
        const unsigned content = read_content_type(reader);
        if (content == unsecured_data) return reader.within(read_inner);
        if (reader.require(content == encrypted_data, "it is signed twice"))
            response.encrypted = read_encrypted_data(reader);
    } else if (reader.starts_with({2, 0x80, 0x80})) { // an ScmsPdu with an AcaEeCertResponse
        reader.take(3);
        const unsigned present = reader.preamble(2);
        reader.take(1 + 4); // its version and time
        read_plain((present & 0x40) != 0);
        if ((present & 0x80) != 0) reader.skip_extensions();
    } else if (reader.starts_with({1})) { // CAMP's ToBeSignedEncryptedCertificateResponse
        take_app_permissions(reader);
        reader.take(4 + 3); // its expiry and lifetime
        read_inner(reader);
    } else if (reader.starts_with({0, 3, 1}) || reader.starts_with({0x80, 3, 0})) {
        read_plain(false);
        if (!reader.rest().empty()) response.reconstruction = reader.take(reconstruction_size);
    } else { // CAMP's PlaintextCertificateResponse
        constexpr unsigned plain_explicit = 3;
        const unsigned kind = reader.choice();
        if (reader.require(kind <= plain_explicit, "it is of an unknown kind")) read_plain(kind != plain_explicit);
    }
}

} // namespace

Response::Response(ByteView bytes) {
    const char* fault = nullptr;
    Reader reader(bytes, fault);
    read_layer(reader, *this, 0);
    reader.require_end();
    if (encrypted) {
        reader.require(encrypted->curve && encrypted->is_for_bare_key && encrypted->ephemeral.form != 0 &&
                           !encrypted->nonce.empty(),
                       "it is not encrypted to a bare key, with ECIES and AES-CCM");
    }
    if (fault != nullptr) throw Unfit(std::string("this is no certificate response: ") + fault);
}

} // namespace clhsm::rsu

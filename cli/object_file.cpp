#include "cli/object_file.h"

#include "cli/encodings.h"
#include "cli/input.h"
#include "emulator/objects/ec_keys.h"
#include "emulator/objects/keys.h"
#include "emulator/objects/post_quantum_keys.h"

#include <openssl/x509.h>

namespace clhsm::cli {
namespace {

using emulator::Attributes;

template <class Thing>
Bytes encode(int (*write)(const Thing*, unsigned char**), const Thing* thing) {
    Bytes der(static_cast<std::size_t>(std::max(write(thing, nullptr), 0)));
    std::uint8_t* end = der.data();
    if (der.empty() || write(thing, &end) <= 0) throw std::runtime_error("the certificate is damaged");
    return der;
}

Attributes from_key(host::Pkey handle, CK_OBJECT_CLASS object_class) {
    const host::Key decoded(std::move(handle));
    Attributes object;
    object.set_number(CKA_CLASS, object_class);
    for (const auto& [name, type] : {std::pair("RSA", CKK_RSA), std::pair("DSA", CKK_DSA), std::pair("DH", CKK_DH)}) {
        if (EVP_PKEY_is_a(decoded.handle(), name) != 1) continue;
        object.set_number(CKA_KEY_TYPE, type);
        write_key(object, decoded);
        return object;
    }
    const auto key =
        object_class == CKO_PRIVATE_KEY ? host::EcKey::from_private(decoded) : host::EcKey::from_public(decoded);
    if (!same_bytes(key->public_value(), host::EcKey::from_public(decoded)->public_value()))
        throw std::runtime_error("the key is damaged: its private and public parts do not match");
    object.set_number(CKA_KEY_TYPE, emulator::key_type_of(key->curve()));
    write_key(object, *key);
    return object;
}

Attributes from_post_quantum(const host::PostQuantumKey& key) {
    Attributes object;
    object.set_number(CKA_CLASS, key.private_value().empty() ? CKO_PUBLIC_KEY : CKO_PRIVATE_KEY);
    object.set_number(CKA_KEY_TYPE, emulator::key_type_of(key.set()));
    write_key(object, key);
    return object;
}

Attributes from_certificate(const X509* certificate) {
    Attributes object;
    object.set_number(CKA_CLASS, CKO_CERTIFICATE);
    object.set_number(CKA_CERTIFICATE_TYPE, CKC_X_509);
    object.set(CKA_VALUE, encode<X509>(i2d_X509, certificate));
    object.set(CKA_SUBJECT, encode<X509_NAME>(i2d_X509_NAME, X509_get_subject_name(certificate)));
    object.set(CKA_ISSUER, encode<X509_NAME>(i2d_X509_NAME, X509_get_issuer_name(certificate)));
    object.set(CKA_SERIAL_NUMBER, encode<ASN1_INTEGER>(i2d_ASN1_INTEGER, X509_get0_serialNumber(certificate)));
    object.set(CKA_PUBLIC_KEY_INFO, encode<X509_PUBKEY>(i2d_X509_PUBKEY, X509_get_X509_PUBKEY(certificate)));
    return object;
}

std::optional<Attributes> object_from_der(ByteView der) {
    if (der.empty() || der.front() != 0x30) return std::nullopt;
    if (const auto key = host::PostQuantumKey::from_private_key_info(der)) return from_post_quantum(*key);
    if (const auto key = host::PostQuantumKey::from_public_key_info(der)) return from_post_quantum(*key);
    if (auto key = read_der<EVP_PKEY, EVP_PKEY_free>(d2i_AutoPrivateKey, der))
        return from_key(std::move(key), CKO_PRIVATE_KEY);
    if (auto key = read_der<EVP_PKEY, EVP_PKEY_free>(d2i_PUBKEY, der)) return from_key(std::move(key), CKO_PUBLIC_KEY);
    if (const auto certificate = read_der<X509, X509_free>(d2i_X509, der)) return from_certificate(certificate.get());
    if (read_der<X509_SIG, X509_SIG_free>(d2i_X509_SIG, der)) refuse_encrypted();
    return std::nullopt;
}

} // namespace

Attributes parse_object_file(ByteView contents) {
    std::optional<Attributes> object = object_from_der(contents);
    if (object) return std::move(*object);
    const Secret text = decode_text(contents);
    std::vector<PemBlock> blocks = read_pem(text_of(text));
    std::erase_if(blocks, [](const PemBlock& block) { return block.label.ends_with("PARAMETERS"); });
    if (blocks.size() > 1) throw std::runtime_error("the file has several keys or certificates; give one at a time");
    if (!blocks.empty()) object = object_from_der(blocks.front().der);
    if (!object) throw std::runtime_error("this is no key or certificate in PEM or DER; for a secret key, give --type");
    return std::move(*object);
}

Secret parse_bytes_file(ByteView contents, std::optional<std::size_t> size) {
    // Printable characters are a shorter key in hex, and all but never a whole one in binary.
    if (size == contents.size() && !is_printable_utf8(text_of(without(text_of(decode_text(contents)), "\t\r\n"))))
        return to_secret(contents);
    const Secret decoded = decode_text(contents);
    const std::string_view text = bare_value(text_of(decoded));
    if (text.empty()) throw std::runtime_error("the file is empty");
    std::optional<Secret> bytes = decode_hex(text);
    if (!bytes && size) bytes = decode_base64(text);
    if (!bytes) throw std::runtime_error(size ? "this is no key in hex or base64" : "this is not hex");
    if (size.value_or(bytes->size()) != bytes->size()) {
        throw std::runtime_error("the key has " + std::to_string(bytes->size()) + " bytes, and its type needs " +
                                 std::to_string(size.value_or(0)));
    }
    return std::move(*bytes);
}

} // namespace clhsm::cli

#include "cli/key_files/object_file.h"

#include "cli/input/encodings.h"
#include "cli/input/input.h"
#include "emulator/objects/ec_keys.h"
#include "emulator/objects/keys.h"
#include "emulator/objects/post_quantum_keys.h"

#include <openssl/x509.h>

namespace clhsm::cli {
namespace {

using emulator::Attributes;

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
    object.set(CKA_VALUE, write_der(i2d_X509, certificate));
    object.set(CKA_SUBJECT, write_der(i2d_X509_NAME, X509_get_subject_name(certificate)));
    object.set(CKA_ISSUER, write_der(i2d_X509_NAME, X509_get_issuer_name(certificate)));
    object.set(CKA_SERIAL_NUMBER, write_der(i2d_ASN1_INTEGER, X509_get0_serialNumber(certificate)));
    object.set(CKA_PUBLIC_KEY_INFO, write_der(i2d_X509_PUBKEY, X509_get_X509_PUBKEY(certificate)));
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
    return std::nullopt;
}

// False if it is nothing of the kind.
bool add_objects(std::vector<Attributes>& objects, ByteView der, const AskPassphrase& ask) {
    if (std::optional<Attributes> object = object_from_der(der)) {
        objects.push_back(std::move(*object));
        return true;
    }
    const std::optional<std::vector<Secret>> items = open_container(der, ask);
    if (!items) return false;
    for (const Secret& item : *items) {
        std::optional<Attributes> object = object_from_der(item);
        if (!object) throw std::runtime_error("the file's key is damaged, or of a type that is not supported");
        objects.push_back(std::move(*object));
    }
    return true;
}

void put_key_and_its_certificate_first(std::vector<Attributes>& objects) {
    const auto is_certificate = [](const Attributes& one) { return one.number(CKA_CLASS) == CKO_CERTIFICATE; };
    const auto certificates = std::stable_partition(objects.begin(), objects.end(), std::not_fn(is_certificate));
    if (certificates - objects.begin() != 1 || objects.front().number(CKA_CLASS) != CKO_PRIVATE_KEY)
        throw std::runtime_error(
            "the file has several keys or certificates; give one at a time, or one private key with its certificates");
    const auto is_own = [&](const Attributes& one) {
        return same_bytes(one.bytes(CKA_PUBLIC_KEY_INFO), objects.front().bytes(CKA_PUBLIC_KEY_INFO));
    };
    if (std::stable_partition(certificates, objects.end(), is_own) == certificates)
        throw std::runtime_error("none of the file's certificates is for its key");
}

} // namespace

std::vector<Attributes> parse_object_file(ByteView contents, const AskPassphrase& ask) {
    std::vector<Attributes> objects;
    bool is_understood = add_objects(objects, contents, ask);
    if (!is_understood) {
        const Secret text = decode_text(contents);
        std::vector<PemBlock> blocks = read_pem(text_of(text));
        std::erase_if(blocks, [](const PemBlock& block) { return block.label.ends_with("PARAMETERS"); });
        is_understood =
            std::ranges::all_of(blocks, [&](const PemBlock& block) { return add_objects(objects, block.der, ask); });
    }
    if (!is_understood || objects.empty())
        throw std::runtime_error("this is no key or certificate in PEM, DER or PKCS#12; for a secret key, give --type");
    if (objects.size() > 1) put_key_and_its_certificate_first(objects);
    return objects;
}

Secret parse_bytes_file(ByteView contents, std::optional<std::size_t> size) {
    // Printable characters are a shorter key in hex, and all but never a whole one in binary.
    if (size == contents.size() && !is_printable_utf8(text_of(without(text_of(decode_text(contents)), "\t\r\n"))))
        return to_secret(contents);
    const Secret decoded = read_as_text(contents);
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

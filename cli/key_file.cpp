#include "cli/key_file.h"

#include "cli/input.h"
#include "clients/suci/home_network_keys.h"
#include "support/handles.h"
#include "support/text.h"
#include "support/unicode.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/x509.h>

#include <array>

namespace clhsm::cli {
namespace {

using client::Scheme;
using Pkey = Handle<EVP_PKEY, EVP_PKEY_free>;

constexpr std::size_t key_size = 32;
constexpr std::size_t none = std::string_view::npos;

struct Found {
    Secret value;
    std::optional<Scheme> profile{};
};

[[noreturn]] void refuse(const std::string& reason) { throw std::runtime_error(reason); }
[[noreturn]] void refuse_public() { refuse("this is a public key; the private key is needed"); }
[[noreturn]] void refuse_encrypted() {
    refuse("the key is encrypted; pipe it in from `openssl pkey -in FILE`, with - as the file");
}
[[noreturn]] void refuse_curve(std::string_view name) {
    refuse("this key is for " + printable(name) + "; profile A needs X25519, and profile B needs P-256");
}

Secret without(std::string_view text, std::string_view unwanted) {
    Secret kept;
    std::copy_if(text.begin(), text.end(), std::back_inserter(kept), [&](char c) { return unwanted.find(c) == none; });
    return kept;
}

// Pairs of digits, split in any way, with or without 0x before the whole or before each.
std::optional<Secret> decode_hex(std::string_view text) {
    Secret digits;
    while (!text.empty()) {
        const std::size_t end = std::min(text.find_first_of(" \t\r\n:,"), text.size());
        const std::string_view word = bare_value(text.substr(0, end));
        append(digits, bytes_of(word.substr(word.starts_with("0x") || word.starts_with("0X") ? 2 : 0)));
        text.remove_prefix(std::min(end + 1, text.size()));
    }
    const bool is_hex =
        std::all_of(digits.begin(), digits.end(), [](std::uint8_t c) { return hex_digit(static_cast<char>(c)) >= 0; });
    if (is_hex && digits.size() % 2 != 0)
        refuse("the key has " + std::to_string(digits.size()) + " hex digits, and needs 64");
    return parse_hex<Secret>(text_of(digits));
}

// Either alphabet, padded or not.
std::optional<Secret> decode_base64(std::string_view text) {
    Secret encoded = without(text, " \t\r\n=");
    std::replace(encoded.begin(), encoded.end(), '-', '+');
    std::replace(encoded.begin(), encoded.end(), '_', '/');
    const std::size_t size = encoded.size() * 3 / 4;
    encoded.resize((encoded.size() + 3) / 4 * 4, 'A');
    Secret decoded(encoded.size());
    if (size == 0 || EVP_DecodeBlock(decoded.data(), encoded.data(), static_cast<int>(encoded.size())) < 0)
        return std::nullopt;
    decoded.resize(size);
    return decoded;
}

// Null unless the bytes are that structure and nothing more, but for a line end that an editor added.
template <class T, auto release>
Handle<T, release> read_der(T* (*read)(T**, const unsigned char**, long), ByteView der) {
    const std::uint8_t* end = der.data();
    Handle<T, release> value(read(nullptr, &end, static_cast<long>(der.size())));
    if (value && !trim(text_of(der.subspan(static_cast<std::size_t>(end - der.data())))).empty()) value.reset();
    return value;
}

Found from_openssl(EVP_PKEY* key) {
    Found found{Secret(key_size)};
    if (EVP_PKEY_is_a(key, "X25519") == 1) {
        std::size_t size = key_size;
        if (EVP_PKEY_get_raw_private_key(key, found.value.data(), &size) != 1) refuse_public();
        found.profile = Scheme::profile_a;
        return found;
    }
    if (EVP_PKEY_is_a(key, "EC") != 1) refuse_curve(EVP_PKEY_get0_type_name(key));
    std::array<char, 64> curve{};
    if (EVP_PKEY_get_group_name(key, curve.data(), curve.size(), nullptr) != 1) refuse_curve("an unnamed curve");
    if (std::string_view(curve.data()) != "prime256v1") refuse_curve(curve.data());

    const Handle<EVP_PKEY_CTX, EVP_PKEY_CTX_free> context(EVP_PKEY_CTX_new(key, nullptr));
    BIGNUM* scalar = nullptr;
    const bool is_whole = EVP_PKEY_pairwise_check(context.get()) == 1 &&
                          EVP_PKEY_get_bn_param(key, OSSL_PKEY_PARAM_PRIV_KEY, &scalar) == 1 &&
                          BN_bn2binpad(scalar, found.value.data(), key_size) > 0;
    BN_clear_free(scalar);
    if (!is_whole) refuse("the key is damaged: its private and public parts do not match");
    found.profile = Scheme::profile_b;
    return found;
}

std::optional<Found> from_der(ByteView der) {
    if (der.size() <= key_size + 1 || der.front() != 0x30) return std::nullopt;
    if (const Pkey key = read_der<EVP_PKEY, EVP_PKEY_free>(d2i_AutoPrivateKey, der)) return from_openssl(key.get());
    if (read_der<EVP_PKEY, EVP_PKEY_free>(d2i_PUBKEY, der)) refuse_public();
    if (read_der<X509, X509_free>(d2i_X509, der))
        refuse("this is a certificate, which has only a public key; the private key is needed");
    if (read_der<X509_SIG, X509_SIG_free>(d2i_X509_SIG, der)) refuse_encrypted();
    return std::nullopt;
}

Found from_decoded(ByteView bytes) {
    if (bytes.size() == key_size + 1 && bytes.front() == 0) bytes = bytes.subspan(1);
    if (bytes.size() == key_size) return {to_secret(bytes)};
    if (std::optional<Found> found = from_der(bytes)) return std::move(*found);
    const bool is_compressed_point = bytes.size() == key_size + 1 && (bytes.front() | 1) == 3;
    if (is_compressed_point || (bytes.size() == 2 * key_size + 1 && bytes.front() == 4)) refuse_public();
    refuse("the key has " + std::to_string(bytes.size()) + " bytes, and needs 32 (64 hex digits)");
}

// OpenSSL's own reader wants every line as it wrote it, and keys arrive indented, or on one line, out of YAML.
Found from_pem(std::string_view text) {
    constexpr std::string_view private_label = "PRIVATE KEY-----";
    if (text.find("ENCRYPTED") != none) refuse_encrypted();
    const std::size_t label = text.find(private_label);
    if (label == none) {
        if (text.find("PUBLIC KEY-----") != none || text.find("CERTIFICATE-----") != none) refuse_public();
        refuse("the PEM file has no private key");
    }
    text.remove_prefix(label + private_label.size());
    const std::size_t end = text.find("-----END");
    if (end == none) refuse("the PEM block is cut short");
    if (text.find(private_label) != text.rfind(private_label))
        refuse("the file has several private keys; give one at a time");
    const std::optional<Secret> der = decode_base64(text.substr(0, end));
    std::optional<Found> found = der ? from_der(*der) : std::nullopt;
    if (!found) refuse("the PEM block is damaged, or is neither PKCS#8 nor SEC1");
    return std::move(*found);
}

// What `openssl pkey -text -noout` prints, whole or from "priv:" on.
Found from_listing(std::string_view text) {
    std::optional<Scheme> profile;
    if (const std::size_t at = text.find("ASN1 OID:"); at != none) {
        std::string_view rest = text.substr(at);
        take_until(rest, ':');
        const std::string_view curve = trim(rest.substr(0, rest.find_first_of("\r\n")));
        if (curve != "prime256v1") refuse_curve(curve);
        profile = Scheme::profile_b;
    } else if (const std::size_t heading = text.find(" Private-Key"); heading != none) {
        const std::string_view type = trim(text.substr(0, heading));
        if (type != "X25519") refuse_curve(type.size() <= 16 ? type : "another curve");
        profile = Scheme::profile_a;
    }
    text = text.substr(text.find("priv:"));
    take_until(text, ':');
    const std::optional<Secret> bytes = decode_hex(text.substr(0, std::min(text.find("pub:"), text.find("ASN1"))));
    if (!bytes) refuse("what follows priv: is not hex");
    return {from_decoded(*bytes).value, profile};
}

Found find_key(ByteView contents) {
    if (std::optional<Found> found = from_der(contents)) return std::move(*found);
    // Thirty-two printable characters are half a key in hex, and all but never a whole one in binary.
    if (contents.size() == key_size && !is_printable_utf8(text_of(without(text_of(contents), "\t\r\n"))))
        return {to_secret(contents)};

    const Secret decoded = decode_text(contents);
    const std::string_view text = bare_value(text_of(decoded));
    if (text.empty()) refuse("the file is empty");
    if (text.find("-----BEGIN") != none) return from_pem(text);
    if (text.find("priv:") != none) return from_listing(text);
    if (text.find("pub:") != none) refuse_public();
    if (const std::optional<Secret> bytes = decode_hex(text)) return from_decoded(*bytes);
    // A slip in 64 hex digits is often valid base64 too, of another length.
    if (const std::optional<Secret> bytes = decode_base64(text);
        bytes && (bytes->size() == key_size || from_der(*bytes)))
        return from_decoded(*bytes);
    refuse("this is no private key in hex, base64, PEM or DER");
}

} // namespace

PrivateKey parse_key_file(ByteView contents, std::optional<Scheme> wanted) {
    Found found = find_key(contents);
    if (wanted && found.profile && *wanted != *found.profile) {
        refuse(std::string("this is ") + (*found.profile == Scheme::profile_a ? "an X25519" : "a P-256") +
               " key, for profile " + client::letter_of(*found.profile) + ", but --profile says " +
               client::letter_of(*wanted));
    }
    if (found.profile) return {*found.profile, std::move(found.value)};
    if (!wanted) refuse("bare bytes do not show their curve; give --profile A for X25519 or --profile B for P-256");
    return {*wanted, std::move(found.value)};
}

} // namespace clhsm::cli

#include "cli/key_files/key_file.h"

#include "cli/input/encodings.h"
#include "cli/input/input.h"
#include "clients/suci/home_network_keys.h"
#include "host/lattice/kem_suci.h"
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
[[noreturn]] void refuse_several() { refuse("the file has several private keys; give one at a time"); }
[[noreturn]] void refuse_curve(std::string_view name) {
    refuse("this key is for " + printable(name) +
           "; profile A needs X25519, and profile B needs P-256; the others need ML-KEM-1024 or X-Wing");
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
    if (const auto key = host::PostQuantumKey::from_private_key_info(der)) {
        if (!has_suci_scheme(key->set())) refuse_curve(key->set().name);
        return Found{to_secret(key->seed().empty() ? key->private_value() : key->seed()),
                     &key->set() == &host::x_wing ? Scheme::xwing : Scheme::mlkem1024};
    }
    if (host::PostQuantumKey::from_public_key_info(der)) refuse_public();
    if (const Pkey key = read_der<EVP_PKEY, EVP_PKEY_free>(d2i_AutoPrivateKey, der)) return from_openssl(key.get());
    if (read_der<EVP_PKEY, EVP_PKEY_free>(d2i_PUBKEY, der)) refuse_public();
    if (read_der<X509, X509_free>(d2i_X509, der))
        refuse("this is a certificate, which has only a public key; the private key is needed");
    return std::nullopt;
}

// The same, or the key in a container. A home-network key has no use for its certificates.
std::optional<Found> from_any_der(ByteView der, const AskPassphrase& ask) {
    std::optional<std::vector<Secret>> items = open_container(der, ask);
    if (!items) return from_der(der);
    std::erase_if(*items, [](const Secret& item) { return read_der<X509, X509_free>(d2i_X509, item) != nullptr; });
    if (items->size() > 1) refuse_several();
    std::optional<Found> found = items->empty() ? std::nullopt : from_der(items->front());
    if (!found) refuse("the file has no private key of a known type");
    return found;
}

bool has_bare_size(std::size_t size, std::optional<Scheme> wanted) {
    const host::ParameterSet& set = host::parameter_sets[CLHSM_MLKEM_1024];
    return wanted == Scheme::mlkem1024 ? size == set.seed_size || size == set.private_size : size == key_size;
}

Found from_decoded(ByteView bytes, std::optional<Scheme> wanted = {}) {
    if (bytes.size() == key_size + 1 && bytes.front() == 0) bytes = bytes.subspan(1);
    if (has_bare_size(bytes.size(), wanted)) return {to_secret(bytes)};
    if (std::optional<Found> found = from_der(bytes)) return std::move(*found);
    const bool is_compressed_point = bytes.size() == key_size + 1 && (bytes.front() | 1) == 3;
    if (is_compressed_point || (bytes.size() == 2 * key_size + 1 && bytes.front() == 4)) refuse_public();
    if (!wanted && has_bare_size(bytes.size(), Scheme::mlkem1024))
        refuse("the key has " + std::to_string(bytes.size()) +
               " bytes, and needs 32; for ML-KEM, give --profile mlkem1024");
    refuse("the key has " + std::to_string(bytes.size()) + " bytes, and needs " +
           (wanted == Scheme::mlkem1024 ? "64 as a seed, or 3,168" : "32 (64 hex digits)"));
}

Found from_pem(std::string_view text, const AskPassphrase& ask) {
    std::vector<PemBlock> blocks = read_pem(text);
    const bool has_public = std::any_of(blocks.begin(), blocks.end(), [](const PemBlock& block) {
        return block.label.ends_with("PUBLIC KEY") || block.label.ends_with("CERTIFICATE");
    });
    std::erase_if(blocks, [](const PemBlock& block) { return !block.label.ends_with("PRIVATE KEY"); });
    if (blocks.empty() && has_public) refuse_public();
    if (blocks.empty()) refuse("the PEM file has no private key");
    if (blocks.size() > 1) refuse_several();
    std::optional<Found> found = from_any_der(blocks.front().der, ask);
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
    const std::optional<Secret> bytes =
        decode_hex(text.substr(0, std::min(text.find("pub:"), text.find("ASN1"))), "64");
    if (!bytes) refuse("what follows priv: is not hex");
    return {from_decoded(*bytes).value, profile};
}

// The same for ML-KEM, which has a seed, its dk or both.
Found from_kem_listing(std::string_view text) {
    if (text.find("ML-KEM-1024") == none) refuse_curve("a smaller ML-KEM");
    const std::size_t start = std::min(text.find("seed:"), text.find("dk:"));
    if (start == none) refuse_public();
    text.remove_prefix(start);
    take_until(text, ':');
    const std::optional<Secret> bytes = decode_hex(text.substr(0, std::min(text.find("dk:"), text.find("ek:"))));
    if (!bytes) refuse("what follows seed: or dk: is not hex");
    return {from_decoded(*bytes, Scheme::mlkem1024).value, Scheme::mlkem1024};
}

Found find_key(ByteView contents, std::optional<Scheme> wanted, const AskPassphrase& ask) {
    if (std::optional<Found> found = from_any_der(contents, ask)) return std::move(*found);
    // Thirty-two printable characters are half a key in hex, and all but never a whole one in binary.
    if (has_bare_size(contents.size(), wanted) && !is_printable_utf8(text_of(without(text_of(contents), "\t\r\n"))))
        return {to_secret(contents)};

    const Secret decoded = read_as_text(contents);
    const std::string_view text = bare_value(text_of(decoded));
    if (text.empty()) refuse("the file is empty");
    if (text.find("-----BEGIN") != none) return from_pem(text, ask);
    if (text.starts_with("ML-KEM-")) return from_kem_listing(text);
    if (text.find("priv:") != none) return from_listing(text);
    if (text.find("pub:") != none) refuse_public();
    if (const std::optional<Secret> bytes = decode_hex(text, wanted == Scheme::mlkem1024 ? "128" : "64"))
        return from_decoded(*bytes, wanted);
    // A slip in 64 hex digits is often valid base64 too, of another length.
    if (const std::optional<Secret> bytes = decode_base64(text);
        bytes && (has_bare_size(bytes->size(), wanted) || from_der(*bytes)))
        return from_decoded(*bytes, wanted);
    refuse("this is no private key in hex, base64, PEM, DER or PKCS#12");
}

} // namespace

PrivateKey parse_key_file(ByteView contents, std::optional<Scheme> wanted, const char* wanted_by,
                          const AskPassphrase& ask) {
    Found found = find_key(contents, wanted, ask);
    if (wanted && found.profile && *wanted != *found.profile) {
        refuse(std::string("this is ") +
               (is_quantum_safe(*found.profile)       ? "a quantum-safe"
                : *found.profile == Scheme::profile_a ? "an X25519"
                                                      : "a P-256") +
               " key, for profile " + client::letter_of(*found.profile) + ", but " + wanted_by + " says " +
               client::letter_of(*wanted));
    }
    if (found.profile) return {*found.profile, std::move(found.value)};
    if (!wanted)
        refuse(
            "bare bytes do not show their curve; give --profile A for X25519 or --profile B for P-256, or --profile "
            "xwing");
    return {*wanted, std::move(found.value)};
}

} // namespace clhsm::cli

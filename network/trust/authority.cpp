#include "network/trust/authority.h"

#include "host/crypto/library.h"

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <array>

namespace clhsm::network {
namespace {

using host::require;
using Fields = std::vector<std::pair<int, std::string>>;

template <class Write>
std::string written(const Write& write) {
    const Handle<BIO, BIO_free> memory(require(BIO_new(BIO_s_secmem()), "make a buffer"));
    require(write(memory.get()), "write PEM");
    std::string text(BIO_ctrl_pending(memory.get()), '\0');
    require(BIO_read(memory.get(), text.data(), static_cast<int>(text.size())), "read PEM");
    return text;
}

constexpr const char* administrators = "administrators";

std::string in_subject(std::string_view certificate, int field) {
    const Certificate parsed = parse_certificate(certificate);
    std::array<char, 128> text{};
    if (parsed) X509_NAME_get_text_by_NID(X509_get_subject_name(parsed.get()), field, text.data(), text.size());
    return text.data();
}

// With no issuer, it is its own.
Credentials certify(const Credentials* issuer, const Fields& subject, std::size_t days, Fields extensions) {
    const PrivateKey key(require(EVP_EC_gen("P-256"), "make a key"));
    const Certificate made(require(X509_new(), "make a certificate"));
    const Certificate above = issuer != nullptr ? parse_certificate(issuer->certificate) : nullptr;
    const PrivateKey above_key = issuer != nullptr ? parse_private_key(issuer->key) : nullptr;
    X509* const signer = above ? above.get() : made.get();

    const char* filling = "fill in a certificate";
    const host::BigNumber serial(require(BN_new(), filling));
    require(BN_rand(serial.get(), 127, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY), filling);
    require(BN_to_ASN1_INTEGER(serial.get(), X509_get_serialNumber(made.get())), filling);
    require(X509_set_version(made.get(), X509_VERSION_3), filling);
    // A day early, for a machine whose clock is behind.
    require(X509_time_adj_ex(X509_getm_notBefore(made.get()), -1, 0, nullptr), filling);
    require(X509_time_adj_ex(X509_getm_notAfter(made.get()), static_cast<int>(days), 0, nullptr), filling);
    for (const auto& [field, text] : subject) {
        require(X509_NAME_add_entry_by_NID(X509_get_subject_name(made.get()), field, MBSTRING_UTF8,
                                           bytes_of(text).data(), static_cast<int>(text.size()), -1, 0),
                filling);
    }
    require(X509_set_issuer_name(made.get(), X509_get_subject_name(signer)), filling);
    require(X509_set_pubkey(made.get(), key.get()), filling);

    extensions.insert(extensions.end(),
                      {{NID_subject_key_identifier, "hash"}, {NID_authority_key_identifier, "keyid:always"}});
    X509V3_CTX context{};
    X509V3_set_ctx(&context, signer, made.get(), nullptr, nullptr, 0);
    for (const auto& [kind, value] : extensions) {
        const Handle<X509_EXTENSION, X509_EXTENSION_free> extension(
            require(X509V3_EXT_conf_nid(nullptr, &context, kind, value.c_str()), filling));
        require(X509_add_ext(made.get(), extension.get(), -1), filling);
    }
    require(X509_sign(made.get(), above_key ? above_key.get() : key.get(), EVP_sha256()), "sign a certificate");

    return {written([&](BIO* to) {
                return PEM_write_bio_PrivateKey(to, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
            }),
            written([&](BIO* to) { return PEM_write_bio_X509(to, made.get()); }),
            written([&](BIO* to) { return PEM_write_bio_X509(to, signer); })};
}

} // namespace

Credentials create_authority() {
    return certify(nullptr, {{NID_commonName, "clhsm authority"}}, std::size_t{30} * 365,
                   {{NID_basic_constraints, "critical,CA:TRUE,pathlen:0"}, {NID_key_usage, "critical,keyCertSign"}});
}

Credentials issue_credentials(const Credentials& authority, const Registration& holder, std::size_t days) {
    Fields subject{{NID_commonName, holder.name}};
    if (holder.access == Access::administrator)
        subject.insert(subject.begin(), {NID_organizationalUnitName, administrators});
    Fields extensions{{NID_basic_constraints, "critical,CA:FALSE"},
                      {NID_key_usage, "critical,digitalSignature"},
                      {NID_ext_key_usage, holder.is_member ? "clientAuth,serverAuth" : "clientAuth"}};
    if (holder.is_member) extensions.emplace_back(NID_subject_alt_name, std::string("DNS:") + member_host_name);
    return certify(&authority, subject, days, std::move(extensions));
}

bool is_for_administrator(std::string_view certificate) {
    return in_subject(certificate, NID_organizationalUnitName) == administrators;
}

std::string name_in(std::string_view certificate) { return in_subject(certificate, NID_commonName); }

std::string last_day_of(std::string_view certificate) {
    const Certificate parsed = parse_certificate(certificate);
    std::tm time{};
    require(parsed ? ASN1_TIME_to_tm(X509_get0_notAfter(parsed.get()), &time) : 0, "read a certificate's end");
    std::array<char, 16> text{};
    return {text.data(), std::strftime(text.data(), text.size(), "%F", &time)};
}

} // namespace clhsm::network

#include "network/trust/credentials.h"

#include "support/whole_file.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

namespace clhsm::network {
namespace {

Handle<BIO, BIO_free> reader_of(std::string_view text) {
    return Handle<BIO, BIO_free>(BIO_new_mem_buf(text.empty() ? "" : text.data(), static_cast<int>(text.size())));
}

// With plain line endings and no indentation.
std::vector<std::string> blocks_named(std::string_view text, const std::string& name) {
    std::string plain(text);
    std::replace(plain.begin(), plain.end(), '\r', '\n');
    std::vector<std::string> blocks;
    bool is_inside = false;
    for (text = plain; !text.empty();) {
        std::string_view line = trim(take_until(text, '\n'));
        while (line.ends_with("\u00a0")) line = trim(line.substr(0, line.size() - 2));
        if (line == "-----BEGIN " + name + "-----") {
            blocks.emplace_back();
            is_inside = true;
        }
        if (is_inside && !line.empty()) blocks.back().append(line).append("\n");
        is_inside = is_inside && !line.starts_with("-----END");
    }
    wipe(plain.data(), plain.size());
    return blocks;
}

constexpr const char* revoked_block = "CLHSM REVOKED MEMBERS";

using DigestContext = Handle<EVP_MD_CTX, EVP_MD_CTX_free>;

Bytes statement(std::string_view purpose, std::string_view body) {
    return join({bytes_of("clhsm "), bytes_of(purpose), bytes_of("\n"), bytes_of(body)});
}

} // namespace

Certificate parse_certificate(std::string_view pem) {
    return Certificate(PEM_read_bio_X509(reader_of(pem).get(), nullptr, nullptr, nullptr));
}

PrivateKey parse_private_key(std::string_view pem) {
    const auto no_passphrase = [](char* /*buffer*/, int /*size*/, int /*writes*/, void* /*data*/) { return -1; };
    return PrivateKey(PEM_read_bio_PrivateKey(reader_of(pem).get(), nullptr, no_passphrase, nullptr));
}

Credentials Credentials::read(const std::filesystem::path& path) {
    return parse(text_of(read_text_file(path, std::size_t{1} << 18)), path.string());
}

Credentials Credentials::parse(std::string_view text, const std::string& name) {
    const auto require = [&](bool condition, const char* why) {
        if (!condition) throw std::runtime_error(in_quotes(name) + why);
    };
    const char* malformed = " needs a key and two certificates in PEM, as `clhsm client issue` writes them";
    const std::vector<std::string> keys = blocks_named(text, "PRIVATE KEY");
    const std::vector<std::string> certificates = blocks_named(text, "CERTIFICATE");
    require(keys.size() == 1 && certificates.size() == 2, malformed);

    const PrivateKey key = parse_private_key(keys[0]);
    const Certificate own = parse_certificate(certificates[0]);
    const Certificate authority = parse_certificate(certificates[1]);
    require(key && own && authority && X509_check_private_key(own.get(), key.get()) == 1 &&
                X509_verify(own.get(), X509_get0_pubkey(authority.get())) == 1,
            malformed);
    require(X509_cmp_current_time(X509_get0_notAfter(own.get())) > 0, " has a certificate that has expired");
    require(X509_cmp_current_time(X509_get0_notBefore(own.get())) < 0, " is not valid yet; check this machine's clock");
    Credentials read{keys[0], certificates[0], certificates[1]};
    for (const std::string& block : blocks_named(text, revoked_block)) {
        for (std::string_view rest = block; !rest.empty();) {
            if (const std::string_view line = take_until(rest, '\n'); !line.starts_with('-'))
                read.revoked_members.emplace(line);
        }
    }
    return read;
}

std::string Credentials::text() const {
    std::string whole = key + certificate + authority;
    if (revoked_members.empty()) return whole;
    whole.append("-----BEGIN ").append(revoked_block).append("-----\n");
    for (const std::string& fingerprint : revoked_members) whole.append(fingerprint).append("\n");
    return whole.append("-----END ").append(revoked_block).append("-----\n");
}

// It takes no certificate apart, which OpenSSL 3.0 needs longer for than a call does.
std::string fingerprint_of(std::string_view pem) {
    unsigned char* der = nullptr;
    long size = 0;
    if (PEM_bytes_read_bio(&der, &size, nullptr, PEM_STRING_X509, reader_of(pem).get(), nullptr, nullptr) != 1)
        return {};
    const ScopeExit release([&] { OPENSSL_free(der); });
    Bytes digest(32);
    if (EVP_Digest(der, static_cast<std::size_t>(size), digest.data(), nullptr, EVP_sha256(), nullptr) != 1) return {};
    return to_hex(digest);
}

bool is_for_member(std::string_view pem) {
    const Certificate certificate = parse_certificate(pem);
    return certificate &&
           X509_check_host(certificate.get(), member_host_name, 0, X509_CHECK_FLAG_NEVER_CHECK_SUBJECT, nullptr) == 1;
}

std::string sign_statement(EVP_PKEY& key, std::string_view purpose, std::string_view body) {
    const Bytes whole = statement(purpose, body);
    const DigestContext context(EVP_MD_CTX_new());
    Bytes signature(static_cast<std::size_t>(EVP_PKEY_get_size(&key)));
    std::size_t size = signature.size();
    if (!context || EVP_DigestSignInit(context.get(), nullptr, EVP_sha256(), nullptr, &key) != 1 ||
        EVP_DigestSign(context.get(), signature.data(), &size, whole.data(), whole.size()) != 1)
        throw std::runtime_error("cannot sign with the authority's key");
    return std::string(text_of(signature).substr(0, size));
}

bool is_statement_of(X509& signer, std::string_view purpose, std::string_view body, std::string_view signature) {
    if (signature.empty()) return false;
    const Bytes whole = statement(purpose, body);
    const DigestContext context(EVP_MD_CTX_new());
    ERR_set_mark();
    const ScopeExit forget_errors([] { ERR_pop_to_mark(); });
    return context &&
           EVP_DigestVerifyInit(context.get(), nullptr, EVP_sha256(), nullptr, X509_get0_pubkey(&signer)) == 1 &&
           EVP_DigestVerify(context.get(), bytes_of(signature).data(), signature.size(), whole.data(), whole.size()) ==
               1;
}

} // namespace clhsm::network

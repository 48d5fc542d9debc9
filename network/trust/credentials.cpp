#include "network/trust/credentials.h"

#include "support/whole_file.h"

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

} // namespace

Certificate parse_certificate(std::string_view pem) {
    return Certificate(PEM_read_bio_X509(reader_of(pem).get(), nullptr, nullptr, nullptr));
}

PrivateKey parse_private_key(std::string_view pem) {
    const auto no_passphrase = [](char* /*buffer*/, int /*size*/, int /*writes*/, void* /*data*/) { return -1; };
    return PrivateKey(PEM_read_bio_PrivateKey(reader_of(pem).get(), nullptr, no_passphrase, nullptr));
}

Credentials Credentials::read(const std::filesystem::path& path) {
    const auto require = [&](bool condition, const char* why) {
        if (!condition) throw std::runtime_error(in_quotes(path.string()) + why);
    };
    const char* malformed = " needs a key and two certificates in PEM, as `clhsm client issue` writes them";
    const Secret text = read_text_file(path, 65536);
    const std::vector<std::string> keys = blocks_named(text_of(text), "PRIVATE KEY");
    const std::vector<std::string> certificates = blocks_named(text_of(text), "CERTIFICATE");
    require(keys.size() == 1 && certificates.size() == 2, malformed);

    const PrivateKey key = parse_private_key(keys[0]);
    const Certificate own = parse_certificate(certificates[0]);
    const Certificate authority = parse_certificate(certificates[1]);
    require(key && own && authority && X509_check_private_key(own.get(), key.get()) == 1 &&
                X509_verify(own.get(), X509_get0_pubkey(authority.get())) == 1,
            malformed);
    require(X509_cmp_current_time(X509_get0_notAfter(own.get())) > 0, " has a certificate that has expired");
    require(X509_cmp_current_time(X509_get0_notBefore(own.get())) < 0, " is not valid yet; check this machine's clock");
    return {keys[0], certificates[0], certificates[1]};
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

} // namespace clhsm::network

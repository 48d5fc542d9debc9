// The file with which a client or a member proves itself, and by which it knows the members.
#pragma once

#include "support/handles.h"

#include <openssl/x509.h>

#include <filesystem>
#include <set>
#include <string>

namespace clhsm::network {

// Every member's certificate has this name, and no client's does. So a member may have any address.
constexpr const char* member_host_name = "member.clhsm.invalid";

using Certificate = Handle<X509, X509_free>;
using PrivateKey = Handle<EVP_PKEY, EVP_PKEY_free>;

// Each is a block of PEM.
struct Credentials {
    std::string key;
    std::string certificate;
    std::string authority;
    std::set<std::string> revoked_members{}; // when it was issued, by their fingerprints

    // Throws std::runtime_error unless the three belong together, and the certificate is valid now.
    static Credentials read(const std::filesystem::path& path);
    static Credentials parse(std::string_view text, const std::string& name);
    std::string text() const;
};

// These give null if the text is no such block.
Certificate parse_certificate(std::string_view pem);
PrivateKey parse_private_key(std::string_view pem);

// The SHA-256 of a certificate, in hex. Empty if the text holds none.
std::string fingerprint_of(std::string_view pem);
bool is_for_member(std::string_view pem);

// With a certificate's key. The purpose keeps one kind of statement from passing for another, or for a certificate.
std::string sign_statement(EVP_PKEY& key, std::string_view purpose, std::string_view body);
bool is_statement_of(X509& signer, std::string_view purpose, std::string_view body, std::string_view signature);

} // namespace clhsm::network

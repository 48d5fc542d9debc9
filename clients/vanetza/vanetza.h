// Vanetza's security::Backend over any PKCS#11 module. docs/guides/vanetza.md is its manual.
#pragma once

#include <vanetza/security/backend.hpp>

namespace clhsm {

// Any number of threads may use one at once. Failures of the token are thrown as std::runtime_error.
class [[gnu::visibility("default")]] VanetzaBackend : public vanetza::security::Backend {
public:
    // An RFC 7512 URI. Only signing logs in, with the URI's PIN or CLHSM_PIN.
    explicit VanetzaBackend(const std::string& uri = "pkcs11:");
    // Has Vanetza's create_backend give one of these for "clhsm" and for "default". Call it before any thread does.
    static void make_default(const std::string& uri);

    // What stands for the token's key with this label, wherever Vanetza wants a private key. It holds no secret.
    vanetza::security::PrivateKey private_key(const std::string& label);
    vanetza::security::PublicKey public_key(const std::string& label);

    vanetza::security::EcdsaSignature sign_data(const vanetza::security::ecdsa256::PrivateKey& key,
                                                const vanetza::ByteBuffer& data) override;
    vanetza::security::Signature sign_digest(const vanetza::security::PrivateKey& key,
                                             const vanetza::ByteBuffer& digest) override;
    bool verify_data(const vanetza::security::ecdsa256::PublicKey& key, const vanetza::ByteBuffer& data,
                     const vanetza::security::EcdsaSignature& signature) override;
    bool verify_digest(const vanetza::security::PublicKey& key, const vanetza::ByteBuffer& digest,
                       const vanetza::security::Signature& signature) override;
    boost::optional<vanetza::security::Uncompressed> decompress_point(const vanetza::security::EccPoint& point)
        override;
    vanetza::ByteBuffer calculate_hash(vanetza::security::HashAlgorithm algorithm, const vanetza::ByteBuffer& data)
        override;
    // The private key stays in the token, and lasts until the process ends or loses its login.
    vanetza::security::ecdsa256::KeyPair generate_key_pair() override;

private:
    class Token;

    Token& token_;
};

} // namespace clhsm

// ECIES (SEC 1 section 5.1) with the X9.63 KDF and HMAC, through OpenSSL.
// An encrypted item is the ephemeral public key, the ciphertext and the tag.
#pragma once

#include "host/core/operation.h"
#include "host/crypto/cipher.h"
#include "host/crypto/ec_key.h"
#include "host/crypto/hash.h"

namespace clhsm::host {

// The defaults are those of TS 33.501 annex C.3.4.
struct EciesScheme {
    Hash kdf = Hash::sha256;
    // Without it, the KDF takes the compressed ephemeral key, and encryption writes that form.
    std::optional<Bytes> kdf_info{};
    // Without it, the data is added to as many bytes from the KDF. A counter wraps around, and if it has no first
    // block the KDF supplies one, between the two keys.
    std::optional<CipherScheme> cipher = CipherScheme{.mode = Mode::ctr, .counter_bits = 32};
    std::size_t key_size = 16;
    Hash mac = Hash::sha256;
    std::size_t mac_key_size = 32;
    std::size_t tag_size = 8;
    Bytes mac_info{};
    std::size_t max_plaintext = max_suci_plaintext;
    std::optional<std::size_t> only_size{}; // of the plaintext

    bool operator==(const EciesScheme&) const = default;
};

class EciesOperation : public Operation {
public:
    EciesOperation(std::shared_ptr<const EcKey> key, EciesScheme scheme)
        : key_(std::move(key)), scheme_(std::move(scheme)) {}

    const EcKey& key() const { return *key_; }
    const EciesScheme& scheme() const { return scheme_; }

private:
    std::shared_ptr<const EcKey> key_;
    EciesScheme scheme_;
};

class EciesEncrypt : public EciesOperation {
public:
    using EciesOperation::EciesOperation;
    Admission admit(const Inputs& inputs) const override;
    std::shared_ptr<Worker> worker() const override;
};

class EciesDecrypt : public EciesOperation {
public:
    using EciesOperation::EciesOperation;
    bool has_exact_size() const override;
    Admission admit(const Inputs& inputs) const override;
    std::shared_ptr<Worker> worker() const override;
};

} // namespace clhsm::host

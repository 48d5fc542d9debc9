// RSA (RFC 8017), through OpenSSL.
#pragma once

#include "host/core/operation.h"
#include "host/crypto/hash.h"
#include "host/crypto/key.h"

#include <optional>

namespace clhsm::host {

enum class RsaPadding { none, pkcs1, pss, oaep };
enum class RsaAction { encrypt, decrypt, sign, verify, recover };

struct RsaScheme {
    RsaAction action = RsaAction::sign;
    RsaPadding padding = RsaPadding::pkcs1;
    // For a signature the data is a digest by this hash, which PKCS #1 v1.5 names in its DigestInfo.
    std::optional<Hash> hash{};
    Hash mask_hash = Hash::sha1;
    std::size_t salt_size = 0;
    Bytes label{};

    bool operator==(const RsaScheme&) const = default;
};

// Verifying takes the data and the signature.
class RsaOperation final : public Operation {
public:
    RsaOperation(KeyPointer key, RsaScheme scheme);

    // Whether the modulus has room for the padding.
    bool fits_key() const { return longest_data().has_value(); }

    std::span<const Column> columns() const override {
        return std::span(public_columns<2>).first(scheme_.action == RsaAction::verify ? 2 : 1);
    }
    bool has_exact_size() const override;
    Admission admit(const Inputs& inputs) const override;
    std::shared_ptr<Worker> worker() const override;

private:
    std::optional<std::size_t> longest_data() const;

    KeyPointer key_;
    RsaScheme scheme_;
    std::size_t bits_;
    std::size_t size_;
};

} // namespace clhsm::host

// IEEE 1609.2's EncryptedData (section 5.3.5): a key for AES-CCM under ECIES, and a message under that key.
#pragma once

#include "host/core/operation.h"
#include "host/crypto/ec_key.h"

namespace clhsm::host {

// An item is the compressed point, the encrypted key, its tag, the nonce and the ciphertext.
class V2xDecrypt final : public Operation {
public:
    V2xDecrypt(std::shared_ptr<const EcKey> key, Bytes recipient_hash)
        : key_(std::move(key)), recipient_hash_(std::move(recipient_hash)) {}

    Admission admit(const Inputs& inputs) const override;
    std::shared_ptr<Worker> worker() const override;

private:
    std::shared_ptr<const EcKey> key_;
    Bytes recipient_hash_;
};

} // namespace clhsm::host

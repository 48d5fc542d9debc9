// Subscribers' keys on their way under a storage key (AES-KWP): from the clear, a transport key or another storage key.
#pragma once

#include "host/core/operation.h"
#include "host/crypto/cipher.h"

namespace clhsm::host {

class Rewrap final : public Operation {
public:
    // Its mode is ECB, CBC or one of the key wraps.
    struct Source {
        CipherScheme scheme;
        Secret key;
    };

    Rewrap(Secret storage_key, std::optional<Source> source)
        : storage_key_(std::move(storage_key)), source_(std::move(source)) {}

    std::span<const Column> columns() const override;
    Admission admit(const Inputs& inputs) const override;
    std::shared_ptr<Worker> worker() const override;

private:
    Secret storage_key_;
    std::optional<Source> source_;
};

} // namespace clhsm::host

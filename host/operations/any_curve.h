#pragma once

#include "host/core/operation.h"
#include "host/crypto/curves.h"

namespace clhsm::host {

// Verifying ECDSA where each item has a curve of its own. It has no kernels.
// The inputs are the public key, the digest, the signature, and the curve's object identifier in DER.
class AnyCurveVerify final : public Operation {
public:
    AnyCurveVerify();

    std::span<const Column> columns() const override { return public_columns<4>; }
    Admission admit(const Inputs& inputs) const override;
    std::shared_ptr<Worker> worker() const override;

    std::optional<Curve> curve_named(ByteView identifier) const;

private:
    std::vector<std::pair<Bytes, Curve>> curves_;
};

} // namespace clhsm::host

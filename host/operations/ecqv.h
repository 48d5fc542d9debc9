// The public key of an implicit certificate on P-256 (SEC 4 section 3.5, as IEEE 1609.2 section 5.3.2 amends it).
#pragma once

#include "host/core/operation.h"

namespace clhsm::host {

extern const Pipeline ecqv_pipeline;

// The first input is the reconstruction point P and then the certificate's SHA-256, all 256 bits of which are e.
// The second is the issuer's key Q. Either point may be compressed. The output is e * P + Q, uncompressed.
class EcqvReconstruct final : public Operation {
public:
    Admission admit(const Inputs& inputs) const override;
    std::shared_ptr<Worker> worker() const override;
    const Pipeline* pipeline() const override { return &ecqv_pipeline; }
    const void* identity() const override { return pipeline(); }
};

} // namespace clhsm::host

// De-concealing a SUCI's scheme output (TS 33.501 annex C.3). The key's curve gives the profile.
#pragma once

#include "host/operations/ecies.h"

namespace clhsm::host {

extern const Pipeline suci_a_pipeline;
extern const Pipeline suci_b_pipeline;

class SuciDecrypt final : public EciesDecrypt {
public:
    explicit SuciDecrypt(std::shared_ptr<const EcKey> key) : EciesDecrypt(std::move(key), {}) {}

    Admission admit(const Inputs& inputs) const override;
    const Pipeline* pipeline() const override;
    Secret kernel_key() const override;
    const void* identity() const override { return &key(); }
};

} // namespace clhsm::host

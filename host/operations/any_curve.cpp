#include "host/operations/any_curve.h"

#include "host/operations/signatures.h"

#include <map>

namespace clhsm::host {
namespace {

class AnyCurveVerifier final : public Worker {
public:
    explicit AnyCurveVerifier(const AnyCurveVerify& operation) : operation_(operation) {}

    Status process(const Inputs& inputs, ByteSpan& /*output*/) override {
        const Curve curve = operation_.curve_named(inputs[3]).value();
        return verifiers_.try_emplace(curve, curve).first->second.verify(inputs[0], inputs[1], inputs[2]);
    }

private:
    const AnyCurveVerify& operation_;
    std::map<Curve, PointVerifier> verifiers_;
};

} // namespace

AnyCurveVerify::AnyCurveVerify() {
    for (std::size_t index = 0; index < all_curves.size(); index++) {
        const auto curve = static_cast<Curve>(index);
        if (facts_of(curve).form == CurveForm::weierstrass && !facts_of(curve).has_cofactor)
            curves_.emplace_back(identifier_of(curve), curve);
    }
}

std::optional<Curve> AnyCurveVerify::curve_named(ByteView identifier) const {
    for (const auto& [name, curve] : curves_) {
        if (same_bytes(name, identifier)) return curve;
    }
    return std::nullopt;
}

Admission AnyCurveVerify::admit(const Inputs& inputs) const {
    const std::optional<Curve> curve = curve_named(inputs[3]);
    if (!curve || encoded_point_size(*curve, inputs[0]) != inputs[0].size()) return {Status::bad_point};
    if (inputs[1].size() > max_item_bytes) return {Status::bad_length};
    return {inputs[2].size() == 2 * facts_of(*curve).private_size() ? Status::ok : Status::bad_signature_length};
}

std::shared_ptr<Worker> AnyCurveVerify::worker() const { return std::make_shared<AnyCurveVerifier>(*this); }

} // namespace clhsm::host

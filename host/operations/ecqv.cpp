#include "host/operations/ecqv.h"

#include "host/crypto/curves.h"
#include "host/kernels.h"
#include "support/text.h"

namespace clhsm::host {
namespace {

constexpr std::size_t whole_point_size = 1 + 2 * scalar_size;

class Reconstructor final : public Worker {
public:
    Status process(const Inputs& inputs, ByteSpan& output) override {
        const auto decode = [&](const CurvePoint& point, ByteView encoded) {
            return EC_POINT_oct2point(group_, point.get(), encoded.data(), encoded.size(), numbers_.get()) == 1;
        };
        if (!decode(sum_, inputs[0].first(inputs[0].size() - scalar_size)) || !decode(issuer_, inputs[1]))
            return Status::bad_point;
        require(BN_bin2bn(inputs[0].last(scalar_size).data(), scalar_size, e_.get()), "read a hash");
        require(BN_rshift1(e_.get(), e_.get()), "shorten a hash");
        require(EC_POINT_mul(group_, sum_.get(), nullptr, sum_.get(), e_.get(), numbers_.get()), "multiply a point");
        require(EC_POINT_add(group_, sum_.get(), sum_.get(), issuer_.get(), numbers_.get()), "add points");
        if (EC_POINT_is_at_infinity(group_, sum_.get()) == 1) return Status::bad_point;
        require(EC_POINT_point2oct(group_, sum_.get(), POINT_CONVERSION_UNCOMPRESSED, output.data(), output.size(),
                                   numbers_.get()) != 0,
                "encode a key");
        return Status::ok;
    }

private:
    const EC_GROUP* group_ = group_of(Curve::p256);
    BigNumberContext numbers_{require(BN_CTX_new_ex(crypto_context()), "allocate numbers")};
    BigNumber e_{require(BN_new(), "allocate a number")};
    CurvePoint sum_{require(EC_POINT_new(group_), "allocate a point")};
    CurvePoint issuer_{require(EC_POINT_new(group_), "allocate a point")};
};

// The first is a test vector of the North American SCMS.
KnownAnswers ecqv_answers() {
    const std::string point = "024a1890e30a584208dad3838d0c5cecb1ed6b01d48893c684c59908f5b38e3d82";
    const Bytes issuer =
        hex("043bb8ffd19b25ee1bb939cd4935fbfa8fbaadba64843338a95595a70ed7479b70"
            "eb60ddc790e3cb05e85225f636d8a7c20df3a8135c4b2ae5396367b4e86077f8");
    const Bytes key =
        hex("046e89d7c0f910aaa4ad3137ebe01ef781c0bab6748318d66fe714471f7f860eb2"
            "1efe06e2acc3a2343d2e4445f2083bfa4379672dfbfe0b2575002082407ffddc");
    const Bytes item = hex(point + "966eccce39e05b541be571055dc63f7df377e79847167e2b8e92f8327fac384d");
    const std::string zeros(62, '0');
    Bytes off_curve = issuer;
    off_curve.back() ^= 1;
    return {std::make_unique<EcqvReconstruct>(),
            {{{item, issuer}, Status::ok, key},
             {{item, off_curve}, Status::bad_point},
             {{hex(point + zeros + "01"), issuer}, Status::ok, issuer},
             {{hex(point + zeros + "02"), hex("03" + point.substr(2))}, Status::bad_point}}};
}

constexpr std::array<Stage, 5> ecqv_stages{{
    {&kernels::p256_decode},
    {&kernels::ecqv_scalar},
    {&kernels::ecdsa_multiply},
    {&kernels::ecqv_add},
    {&kernels::ecqv_divide, true},
}};

} // namespace

constexpr Pipeline ecqv_pipeline{"ecqv", ecqv_stages, ecqv_answers, Seconds(110e-6), nullptr, whole_point_size};

Admission EcqvReconstruct::admit(const Inputs& inputs) const {
    const std::optional<std::size_t> point_size = encoded_point_size(Curve::p256, inputs[0]);
    if (!inputs[0].empty() && !point_size) return {Status::bad_point};
    if (!point_size || inputs[0].size() != *point_size + scalar_size) return {Status::bad_length};
    if (encoded_point_size(Curve::p256, inputs[1]) != inputs[1].size()) return {Status::bad_point};
    return {Status::ok, whole_point_size};
}

std::shared_ptr<Worker> EcqvReconstruct::worker() const { return std::make_shared<Reconstructor>(); }

} // namespace clhsm::host

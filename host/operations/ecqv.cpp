#include "host/operations/ecqv.h"

#include "host/core/examples.h"
#include "host/crypto/ec_key.h"
#include "host/kernels/curves.h"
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

// The first is a pseudonym certificate that CAMP's SCMS issued. The others have e = n and e = n + 1.
KnownAnswers ecqv_answers(const Pipeline& /*self*/) {
    const std::string point = "028ad4c0ecc95ce234750673d5f359b5ab36ab57312f8fac4114e9c86f8d8cdf72";
    const Bytes issuer =
        hex("04d43526739665ce3d4ab90351f4beaab04e465622d829cb8f51fe61a71456b418"
            "c304a7f16e6ef10b21f7d405f40cd22ed0f36777d8d4c67b83223ac34e82824c");
    const Bytes key =
        hex("049371c5828a05c28869c91e80bbc1d07b1a61399f7b446f7602571018634c0ec1"
            "7b82a1e5d5f49f9b2c2052fca2e1ebadc527e94868c9f6c01a370ada3ab03337");
    const Bytes item = hex(point + "b57b41b5c6dfbd8dcfb9c883549f2d6ff692fb20a1040e80b7bb2cde07c02969");
    const std::string most_of_n = "ffffffff00000000ffffffffffffffffbce6faada7179e84f3b9cac2fc6325";
    Bytes off_curve = issuer;
    off_curve.back() ^= 1;
    return {std::make_unique<EcqvReconstruct>(),
            {{{item, issuer}, Status::ok, key},
             {{item, off_curve}, Status::bad_point},
             {{hex(point + most_of_n + "51"), issuer}, Status::ok, issuer},
             {{hex(point + most_of_n + "52"), hex("03" + point.substr(2))}, Status::bad_point}}};
}

KnownAnswers fresh_certificates(const Pipeline& /*self*/, std::size_t count, Keys /*keys*/) {
    return examples_from(std::make_unique<EcqvReconstruct>(), count, [](std::size_t number) {
        const auto point = [](bool is_short) {
            const auto key = EcKey::generate(Curve::p256);
            return is_short ? compress_point(key->public_value()) : to_bytes(key->public_value());
        };
        return std::vector{join({point(number % 3 != 0), random_example_bytes(scalar_size)}), point(number % 5 != 0)};
    });
}

constexpr std::array<Stage, 5> ecqv_stages{{
    {&kernels::p256_decode},
    {&kernels::ecqv_scalar},
    {&kernels::ecdsa_multiply},
    {&kernels::ecqv_add},
    {&kernels::ecqv_divide, true},
}};

} // namespace

constexpr Pipeline ecqv_pipeline{.name = "ecqv",
                                 .stages = ecqv_stages,
                                 .columns = public_columns<2>,
                                 .usual_output_size = whole_point_size,
                                 .public_key_size = Pipeline::whole_key,
                                 .spreads_lone_item = true,
                                 .costs = {.openssl_time = Seconds(110e-6)},
                                 .known = ecqv_answers,
                                 .fresh = fresh_certificates};

Admission EcqvReconstruct::admit(const Inputs& inputs) const {
    const std::optional<std::size_t> point_size = encoded_point_size(Curve::p256, inputs[0]);
    if (!inputs[0].empty() && !point_size) return {Status::bad_point};
    if (!point_size || inputs[0].size() != *point_size + scalar_size) return {Status::bad_length};
    if (encoded_point_size(Curve::p256, inputs[1]) != inputs[1].size()) return {Status::bad_point};
    return {Status::ok, whole_point_size};
}

std::shared_ptr<Worker> EcqvReconstruct::worker() const { return std::make_shared<Reconstructor>(); }

} // namespace clhsm::host

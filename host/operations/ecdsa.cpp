#include "host/operations/ecdsa.h"

#include "host/core/examples.h"
#include "host/crypto/hash.h"
#include "host/kernels/curves.h"
#include "host/operations/generator_table.h"
#include "host/operations/key_table.h"
#include "host/operations/signatures.h"
#include "support/text.h"

namespace clhsm::host {
namespace {

class Verifier final : public Worker {
public:
    Verifier(SignedData data, const std::shared_ptr<const EcKey>& usual_key) : usual_key_(usual_key.get()) {
        if (data == SignedData::sha256_message) hasher_.emplace(Hash::sha256);
        if (usual_key) usual_worker_ = Verify(SignatureKind::pair, usual_key, signature_size).worker();
    }

    Status process(const Inputs& inputs, ByteSpan& output) override {
        const ByteView point = inputs[0];
        const Bytes hashed = hasher_ ? hasher_->update(inputs[1]).finish() : Bytes();
        const ByteView digest = hasher_ ? hashed : inputs[1];
        if (usual_key_ != nullptr && same_bytes(point, usual_key_->public_value()))
            return usual_worker_->process({digest, inputs[2]}, output);
        if (!any_key_) any_key_.emplace(Curve::p256);
        return any_key_->verify(point, digest, inputs[2]);
    }

private:
    std::optional<Hasher> hasher_;
    const EcKey* usual_key_;
    std::shared_ptr<Worker> usual_worker_;
    std::optional<PointVerifier> any_key_;
};

class TabledVerifier final : public Worker {
public:
    Status process(const Inputs& inputs, ByteSpan& /*output*/) override {
        return verifier_.verify(inputs[0].subspan(key_table_entries_size), inputs[1], inputs[2]);
    }

private:
    PointVerifier verifier_{Curve::p256};
};

// RFC 6979 appendix A.2.5, with SHA-256.
template <SignedData data>
KnownAnswers known_signatures(const Pipeline& /*self*/) {
    const Bytes key =
        hex("0460fed4ba255a9d31c961eb74c6356d68c049b8923b61fa6ce669622e60f29fb6"
            "7903fe1008b8bc99a41ae9e95628bc64f2f1b20c2d7e9f5177a3c294d4462299");
    const Bytes of_sample =
        hex("efd48b2aacb6a8fd1140dd9cd45e81d69d2c877b56aaf991c34d0ea84eaf3716"
            "f7cb1c942d657c41d436c7a1b6e29f65f3e900dbb9aff4064dc4ab2f843acda8");
    const Bytes of_test =
        hex("f1abb023518351cd71d881567b1ea663ed3efcf6c5132b354f28d3b0b7d38367"
            "019f4113742a2b14bd25926b49c649155f267e60d3814b4c0cc84250e46f0083");
    const auto input = [&](std::string_view message) {
        return data == SignedData::digest ? Hasher(Hash::sha256).update(bytes_of(message)).finish()
                                          : to_bytes(bytes_of(message));
    };
    Bytes off_curve = key;
    off_curve.back() ^= 1;
    return {std::make_unique<EcdsaVerify>(data),
            {{{key, input("sample"), of_sample}},
             {{key, input("sample"), of_test}, Status::bad_signature},
             {{compress_point(key), input("test"), of_test}},
             {{key, input("test"), Bytes(signature_size)}, Status::bad_signature},
             {{off_curve, input("test"), of_test}, Status::bad_point}}};
}

template <SignedData kind>
KnownAnswers fresh_signatures(const Pipeline& /*self*/, std::size_t count, Keys /*keys*/) {
    return examples_from(std::make_unique<EcdsaVerify>(kind), count, [](std::size_t number) {
        const auto key = EcKey::generate(Curve::p256);
        const Bytes data = random_example_bytes(kind == SignedData::digest ? 20 + number % 45 : number % 200);
        const Bytes digest = kind == SignedData::digest ? data : Hasher(Hash::sha256).update(data).finish();
        return std::vector{number % 3 == 0 ? to_bytes(key->public_value()) : compress_point(key->public_value()), data,
                           answered(Sign(SignatureKind::pair, key, signature_size), {digest}).output};
    });
}

KnownAnswers tabled_answers(const Pipeline& /*self*/) {
    std::vector<Example> examples = ecdsa_digest_pipeline.known_answers().examples;
    std::erase_if(examples, [](const Example& example) { return example.status == Status::bad_point; });
    const Bytes table = make_key_table(examples.front().inputs.front());
    for (Example& example : examples) example.inputs.front() = table;
    return {std::make_unique<TabledVerify>(), std::move(examples)};
}

constexpr std::array<Stage, 5> tabled_stages{{
    {&kernels::chunk_start},
    {&kernels::ecdsa_digest},
    {&kernels::ecdsa_divide, true, 2},
    {&kernels::ecdsa_comb},
    {&kernels::ecdsa_check},
}};

constexpr std::array<Stage, 5> stages_from(const Kernel& reads_data) {
    return {{
        {&kernels::p256_decode},
        {&reads_data},
        {&kernels::ecdsa_divide, true, 2},
        {&kernels::ecdsa_multiply},
        {&kernels::ecdsa_check},
    }};
}
constexpr auto digest_stages = stages_from(kernels::ecdsa_digest);
constexpr auto sha256_stages = stages_from(kernels::ecdsa_sha256);

constexpr Pipeline verifying(Pipeline pipeline) {
    pipeline.columns = public_columns<3>;
    pipeline.public_key_size = Pipeline::whole_key;
    pipeline.table = generator_table;
    pipeline.spreads_lone_item = true;
    pipeline.costs.openssl_time = Seconds(120e-6);
    return pipeline;
}

} // namespace

constexpr Pipeline ecdsa_tabled_pipeline =
    verifying({.name = "ecdsa-tabled-verify", .stages = tabled_stages, .known = tabled_answers});
constexpr Pipeline ecdsa_digest_pipeline = verifying({.name = "ecdsa-verify",
                                                      .stages = digest_stages,
                                                      .with_key_table = &ecdsa_tabled_pipeline,
                                                      .known = known_signatures<SignedData::digest>,
                                                      .fresh = fresh_signatures<SignedData::digest>});
constexpr Pipeline ecdsa_sha256_pipeline = verifying({.name = "ecdsa-sha256-verify",
                                                      .stages = sha256_stages,
                                                      .with_key_table = &ecdsa_tabled_pipeline,
                                                      .known = known_signatures<SignedData::sha256_message>,
                                                      .fresh = fresh_signatures<SignedData::sha256_message>});

Admission TabledVerify::admit(const Inputs& inputs) const {
    if (inputs[0].size() != key_table_size) return {Status::bad_point};
    return EcdsaVerify(SignedData::digest).admit({inputs[0].subspan(key_table_entries_size), inputs[1], inputs[2]});
}

std::shared_ptr<Worker> TabledVerify::worker() const { return std::make_shared<TabledVerifier>(); }

Admission EcdsaVerify::admit(const Inputs& inputs) const {
    if (encoded_point_size(Curve::p256, inputs[0]) != inputs[0].size()) return {Status::bad_point};
    if (inputs[1].size() > max_item_bytes) return {Status::bad_length};
    return {inputs[2].size() == signature_size ? Status::ok : Status::bad_signature_length};
}

std::shared_ptr<Worker> EcdsaVerify::worker() const { return std::make_shared<Verifier>(data_, usual_key_); }

const Pipeline* EcdsaVerify::pipeline() const {
    return data_ == SignedData::digest ? &ecdsa_digest_pipeline : &ecdsa_sha256_pipeline;
}

} // namespace clhsm::host

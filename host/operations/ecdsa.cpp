#include "host/operations/ecdsa.h"

#include "host/crypto/hash.h"
#include "host/kernels.h"
#include "host/operations/generator_table.h"
#include "host/operations/signatures.h"
#include "support/text.h"

#include <openssl/core_names.h>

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
        if (EVP_PKEY_set1_encoded_public_key(item_key().handle(), point.data(), point.size()) != 1)
            return Status::bad_point;
        return verify_pair(item_key().context(EVP_PKEY_verify_init).get(), digest, inputs[2]);
    }

private:
    // One key object takes each item's point in turn, since a new one would build its own group.
    const Key& item_key() {
        if (!item_key_)
            item_key_ = std::make_unique<Key>(KeyBuilder().text(OSSL_PKEY_PARAM_GROUP_NAME, "P-256").build("EC"));
        return *item_key_;
    }

    std::optional<Hasher> hasher_;
    const EcKey* usual_key_;
    std::shared_ptr<Worker> usual_worker_;
    std::unique_ptr<Key> item_key_;
};

// RFC 6979 appendix A.2.5, with SHA-256.
KnownAnswers known_answers(SignedData data) {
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

constexpr std::array<Stage, 5> stages_from(const Kernel& reads_data) {
    return {{
        {&kernels::p256_decode},
        {&reads_data},
        {&kernels::ecdsa_divide, true},
        {&kernels::ecdsa_multiply},
        {&kernels::ecdsa_check},
    }};
}
constexpr auto digest_stages = stages_from(kernels::ecdsa_digest);
constexpr auto sha256_stages = stages_from(kernels::ecdsa_sha256);

} // namespace

constexpr Pipeline ecdsa_digest_pipeline{
    "ecdsa-verify", digest_stages, [] { return known_answers(SignedData::digest); }, Seconds(120e-6), generator_table};
constexpr Pipeline ecdsa_sha256_pipeline{"ecdsa-sha256-verify", sha256_stages,
                                         [] { return known_answers(SignedData::sha256_message); }, Seconds(120e-6),
                                         generator_table};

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

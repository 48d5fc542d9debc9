#include "host/operations/ecdsa.h"

#include "host/crypto/hash.h"
#include "host/kernels.h"
#include "host/operations/generator_table.h"
#include "support/text.h"

namespace clhsm::host {
namespace {

using Signature = Handle<ECDSA_SIG, ECDSA_SIG_free>;
using DerSignature = std::array<std::uint8_t, signature_size + 8>;

// What gets signed: FIPS 186-5 takes a digest's leftmost 256 bits.
class DigestSource {
public:
    explicit DigestSource(SignedData data) {
        if (data == SignedData::sha256_message) hasher_.emplace(Hash::sha256);
    }

    Bytes of(ByteView data) {
        if (hasher_) return hasher_->update(data).finish();
        const ByteView leftmost = data.first(std::min(data.size(), scalar_size));
        return join({Bytes(scalar_size - leftmost.size()), leftmost});
    }

private:
    std::optional<Hasher> hasher_;
};

PkeyContext context_for(EVP_PKEY* key, int (*start)(EVP_PKEY_CTX*)) {
    PkeyContext context(require(EVP_PKEY_CTX_new_from_pkey(crypto_context(), key, nullptr), "use a key"));
    require(start(context.get()), "start ECDSA");
    return context;
}

std::size_t encode_der(ByteView raw, DerSignature& der) {
    const Signature signature(require(ECDSA_SIG_new(), "allocate a signature"));
    BigNumber r(require(BN_bin2bn(raw.data(), scalar_size, nullptr), "read r"));
    BigNumber s(require(BN_bin2bn(raw.last(scalar_size).data(), scalar_size, nullptr), "read s"));
    ECDSA_SIG_set0(signature.get(), r.release(), s.release());
    std::uint8_t* end = der.data();
    require(i2d_ECDSA_SIG(signature.get(), &end), "encode a signature");
    return static_cast<std::size_t>(end - der.data());
}

class VerifyingKey {
public:
    explicit VerifyingKey(EVP_PKEY* key) : context_(context_for(key, EVP_PKEY_verify_init)) {}

    Status verify(ByteView digest, ByteView signature) const {
        DerSignature der{};
        const std::size_t size = encode_der(signature, der);
        return EVP_PKEY_verify(context_.get(), der.data(), size, digest.data(), digest.size()) == 1
                   ? Status::ok
                   : Status::bad_signature;
    }

private:
    PkeyContext context_;
};

class Verifier final : public Worker {
public:
    Verifier(SignedData data, const EcKey* usual_key) : digests_(data), usual_key_(usual_key) {}

    Status process(const Inputs& inputs, ByteSpan /*output*/) override {
        const auto [point, data, signature] = inputs;
        if (usual_key_ != nullptr && same_bytes(point, usual_key_->public_value())) {
            const auto make = [&] { return std::make_shared<VerifyingKey>(usual_key_->handle()); };
            return usual_key_->spares().borrow<VerifyingKey>(make)->verify(digests_.of(data), signature);
        }
        if (EVP_PKEY_set1_encoded_public_key(item_key(), point.data(), point.size()) != 1) return Status::bad_point;
        return VerifyingKey(item_key()).verify(digests_.of(data), signature);
    }

private:
    // One key object takes each item's point in turn, since a new one would build its own group.
    EVP_PKEY* item_key() {
        if (!item_key_) {
            const PkeyContext context(
                require(EVP_PKEY_CTX_new_from_name(crypto_context(), "EC", nullptr), "load EC keys"));
            EVP_PKEY* key = nullptr;
            require(EVP_PKEY_paramgen_init(context.get()), "start a key");
            require(EVP_PKEY_CTX_set_group_name(context.get(), "P-256"), "name a curve");
            require(EVP_PKEY_paramgen(context.get(), &key), "build a key");
            item_key_.reset(key);
        }
        return item_key_.get();
    }

    DigestSource digests_;
    const EcKey* usual_key_;
    Pkey item_key_;
};

class Signer final : public Worker {
public:
    Signer(SignedData data, const EcKey& key)
        : digests_(data), context_(context_for(key.handle(), EVP_PKEY_sign_init)) {}

    Status process(const Inputs& inputs, ByteSpan output) override {
        const Bytes digest = digests_.of(inputs[0]);
        DerSignature der{};
        std::size_t size = der.size();
        require(EVP_PKEY_sign(context_.get(), der.data(), &size, digest.data(), digest.size()), "sign");
        const std::uint8_t* start = der.data();
        const Signature signature(
            require(d2i_ECDSA_SIG(nullptr, &start, static_cast<long>(size)), "decode a signature"));
        require(BN_bn2binpad(ECDSA_SIG_get0_r(signature.get()), output.data(), scalar_size), "write r");
        require(BN_bn2binpad(ECDSA_SIG_get0_s(signature.get()), output.last(scalar_size).data(), scalar_size),
                "write s");
        return Status::ok;
    }

private:
    DigestSource digests_;
    PkeyContext context_;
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

constexpr Pipeline ecdsa_digest_pipeline{"ecdsa-verify", digest_stages,
                                         [] { return known_answers(SignedData::digest); }, generator_table};
constexpr Pipeline ecdsa_sha256_pipeline{"ecdsa-sha256-verify", sha256_stages,
                                         [] { return known_answers(SignedData::sha256_message); }, generator_table};

Admission EcdsaVerify::admit(const Inputs& inputs) const {
    if (encoded_point_size(Curve::p256, inputs[0]) != inputs[0].size()) return {Status::bad_point};
    if (inputs[1].size() > max_item_bytes) return {Status::bad_length};
    return {inputs[2].size() == signature_size ? Status::ok : Status::bad_signature_length};
}

std::shared_ptr<Worker> EcdsaVerify::worker() const { return std::make_shared<Verifier>(data_, usual_key_.get()); }

const Pipeline* EcdsaVerify::pipeline() const {
    return data_ == SignedData::digest ? &ecdsa_digest_pipeline : &ecdsa_sha256_pipeline;
}

Admission EcdsaSign::admit(const Inputs& inputs) const {
    if (inputs[0].size() > max_item_bytes) return {Status::bad_length};
    return {Status::ok, signature_size};
}

std::shared_ptr<Worker> EcdsaSign::worker() const { return std::make_shared<Signer>(data_, *key_); }

} // namespace clhsm::host

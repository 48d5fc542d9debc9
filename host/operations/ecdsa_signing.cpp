#include "host/operations/ecdsa_signing.h"

#include "host/core/examples.h"
#include "host/crypto/hash.h"
#include "host/kernels/curves.h"
#include "host/operations/generator_table.h"
#include "opencl/base/contract.h"
#include "support/text.h"

namespace clhsm::host {
namespace {

constexpr std::size_t random_size = 32;

// OpenSSL's own signing draws its own nonce. This gives the kernels' very signature, so that a spot check sees a device
// whose nonces are wrong in the same way every time. It takes the constant-time steps that OpenSSL's does.
class Signer final : public Worker {
public:
    Signer(SignedData data, const EcKey& key) : data_(data), key_(key.private_value()) {}

    Status process(const Inputs& inputs, ByteSpan& output) override {
        const Bytes hashed = data_ == SignedData::sha256_message ? hasher_.update(inputs[0]).finish() : Bytes();
        ByteView digest = hashed.empty() ? inputs[0] : hashed;
        digest = digest.first(std::min(digest.size(), scalar_size));
        const Bytes e = join({Bytes(scalar_size - digest.size()), digest});

        const BigNumber nonce = reduced(nonce_bytes(inputs[1], e));
        const BigNumber r = x_of_multiple(nonce.get());
        const BigNumber numerator = times(r.get(), reduced(key_).get());
        require(BN_mod_add_quick(numerator.get(), numerator.get(), reduced(e).get(), order_), "add numbers");
        const BigNumber s = times(numerator.get(), inverse(nonce.get()).get());
        require(BN_is_zero(r.get()) == 0 && BN_is_zero(s.get()) == 0 ? 1 : 0, "sign");
        require(BN_bn2binpad(r.get(), output.data(), scalar_size), "write r");
        require(BN_bn2binpad(s.get(), &output[scalar_size], scalar_size), "write s");
        return Status::ok;
    }

private:
    static BigNumber secret_number() {
        BigNumber number(require(BN_new(), "allocate a number"));
        BN_set_flags(number.get(), BN_FLG_CONSTTIME);
        return number;
    }

    Secret nonce_bytes(ByteView random, ByteView e) {
        Secret bytes;
        for (const std::uint8_t counter : std::array<std::uint8_t, 2>{0, 1}) {
            Bytes half = hasher_.update(key_).update(random).update(e).update({&counter, 1}).finish();
            append(bytes, half);
            wipe(half.data(), half.size());
        }
        return bytes;
    }

    BigNumber reduced(ByteView bytes) const {
        BigNumber number = secret_number();
        require(BN_bin2bn(bytes.data(), static_cast<int>(bytes.size()), number.get()), "read a number");
        require(BN_nnmod(number.get(), number.get(), order_, numbers_.get()), "reduce a number");
        return number;
    }

    BigNumber times(const BIGNUM* a, const BIGNUM* b) const {
        BigNumber product = secret_number();
        require(BN_to_montgomery(product.get(), a, montgomery_, numbers_.get()), "multiply numbers");
        require(BN_mod_mul_montgomery(product.get(), product.get(), b, montgomery_, numbers_.get()),
                "multiply numbers");
        return product;
    }

    BigNumber inverse(const BIGNUM* a) const {
        const BigNumber exponent(require(BN_dup(order_), "copy a number"));
        require(BN_sub_word(exponent.get(), 2), "subtract");
        BigNumber power = secret_number();
        require(BN_mod_exp_mont_consttime(power.get(), a, exponent.get(), order_, numbers_.get(), montgomery_),
                "invert");
        return power;
    }

    // Modulo the order.
    BigNumber x_of_multiple(const BIGNUM* scalar) const {
        const CurvePoint point(require(EC_POINT_new(group_), "allocate a point"));
        BigNumber x = secret_number();
        require(EC_POINT_mul(group_, point.get(), scalar, nullptr, nullptr, numbers_.get()), "multiply a point");
        require(EC_POINT_get_affine_coordinates(group_, point.get(), x.get(), nullptr, numbers_.get()), "read a point");
        require(BN_nnmod(x.get(), x.get(), order_, numbers_.get()), "reduce a number");
        return x;
    }

    SignedData data_;
    ByteView key_;
    Hasher hasher_{Hash::sha256};
    const EC_GROUP* group_ = group_of(Curve::p256);
    const BIGNUM* order_ = EC_GROUP_get0_order(group_);
    BN_MONT_CTX* montgomery_ = require(EC_GROUP_get_mont_data(group_), "prepare the order");
    BigNumberContext numbers_{require(BN_CTX_new_ex(crypto_context()), "allocate numbers")};
};

// The key and the messages of RFC 6979 appendix A.2.5. The signatures were computed with Python's integers.
template <SignedData data>
KnownAnswers known_signatures(const Pipeline& /*self*/) {
    const auto example = [](std::string_view message, std::uint8_t random, std::string_view signature) {
        const Bytes input = data == SignedData::digest ? Hasher(Hash::sha256).update(bytes_of(message)).finish()
                                                       : to_bytes(bytes_of(message));
        return Example{{input, Bytes(random_size, random)}, Status::ok, hex(signature)};
    };
    const Bytes key = hex("c9afa9d845ba75166b5c215767b1d6934e50c3db36e89b127b8a622b120f6721");
    return {std::make_unique<EcdsaSign>(data, EcKey::from_private(Curve::p256, key)),
            {example("sample", 0x00,
                     "7488836f45be2e8e1f09742bab21a1b1fd3a14c75ed3597b183d6139d352e287"
                     "0f7a4633c0db36eefae2cf7de61f99d4ac2f58f9ea4af53b2e62547833ad22c5"),
             example("test", 0x00,
                     "b17103bb1e55420e786be1b65617594b46e7a2bdf214d7f5c05e1044dba2e735"
                     "b4e24ea6c2c3d20dadc4d864d1ae82b353ca992281278958c07a96e4468b0623"),
             example("sample", 0xff,
                     "5dec061ef73f5ba7d8a11bf33851777caeb188c9cc14209a49234d86078d9f32"
                     "106d1db33004e6c3ff1b645ac5a14d43e59939dcba03522d9645a8cdd37dd45b"),
             example("test", 0xff,
                     "11c5fdc50cadb9d09df5fe3f2b94b36c13011844ab9a5bc6a8cc47c4f8e15c3d"
                     "20b5b31241b77eb54e8cc2f1a17e4bffa9dbdf34ae295746c9839cbfe84e3754")}};
}

template <SignedData data>
KnownAnswers fresh_signatures(const Pipeline& /*self*/, std::size_t count, Keys keys) {
    const auto key = keys == Keys::random ? EcKey::generate(Curve::p256)
                                          : EcKey::from_private(Curve::p256, example_key(keys, scalar_size));
    return examples_from(std::make_unique<EcdsaSign>(data, key), count, [](std::size_t number) {
        return std::vector{random_example_bytes(data == SignedData::digest ? 20 + number % 45 : number % 200),
                           random_example_bytes(random_size)};
    });
}

constexpr std::array<Stage, 8> stages_with(std::uint32_t hashes) {
    return {{
        {&kernels::ecdsa_nonce, false, hashes},
        {&kernels::p256_base},
        {&kernels::p256_divide, true},
        {&kernels::ecdsa_numerator},
        {&kernels::ecdsa_divide, true, 1},
        {&kernels::ecdsa_nonce, false, hashes | CLHSM_SIGNING_CHECKS},
        {&kernels::p256_base, false, CLHSM_SIGNING_CHECKS},
        {&kernels::ecdsa_release},
    }};
}
constexpr auto digest_stages = stages_with(0);
constexpr auto sha256_stages = stages_with(CLHSM_SIGNING_HASHES);
constexpr std::array<Column, 2> columns{{{}, {.is_secret = true, .random_size = random_size}}};

template <SignedData data>
constexpr Pipeline signing(std::string_view name, std::span<const Stage> stages) {
    return {.name = name,
            .stages = stages,
            .columns = columns,
            .usual_output_size = signature_size,
            .table = signing_table,
            .costs = {.openssl_time = Seconds(40e-6), .packing_time = Seconds(200e-9), .group_in_items = 3},
            .known = known_signatures<data>,
            .fresh = fresh_signatures<data>};
}

} // namespace

constexpr Pipeline ecdsa_digest_signing_pipeline = signing<SignedData::digest>("ecdsa-sign", digest_stages);
constexpr Pipeline ecdsa_sha256_signing_pipeline =
    signing<SignedData::sha256_message>("ecdsa-sha256-sign", sha256_stages);

Admission EcdsaSign::admit(const Inputs& inputs) const {
    if (inputs[0].size() > max_item_bytes || inputs[1].size() != random_size) return {Status::bad_length};
    return {Status::ok, signature_size};
}

std::shared_ptr<Worker> EcdsaSign::worker() const { return std::make_shared<Signer>(data_, *key_); }

const Pipeline* EcdsaSign::pipeline() const {
    return data_ == SignedData::digest ? &ecdsa_digest_signing_pipeline : &ecdsa_sha256_signing_pipeline;
}

Secret EcdsaSign::kernel_key() const {
    static_assert(std::size_t{4} * CLHSM_SIGNING_KEY_COMPLEMENT == scalar_size);
    Secret key = key_->ladder_scalar();
    for (std::size_t i = 0; i < scalar_size; i++) key.push_back(static_cast<std::uint8_t>(~key[i]));
    return key;
}

} // namespace clhsm::host

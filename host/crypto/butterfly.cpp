#include "host/crypto/butterfly.h"

#include "host/crypto/blocks.h"

namespace clhsm::host {
namespace {

// It keeps to Montgomery's products and to sums of reduced numbers, which OpenSSL does in constant time.
class Scalars {
public:
    explicit Scalars(Curve curve) : curve_(curve), order_(EC_GROUP_get0_order(group_of(curve))) {
        require(BN_MONT_CTX_set(montgomery_.get(), order_, context_.get()), "prepare a modulus");
    }

    // Of up to 48 bytes.
    BigNumber reduced(ByteView big_endian) const {
        BigNumber number(require(BN_secure_new(), "allocate a number"));
        BN_set_flags(number.get(), BN_FLG_CONSTTIME);
        require(BN_bin2bn(big_endian.data(), static_cast<int>(big_endian.size()), number.get()), "read a number");
        require(BN_from_montgomery(number.get(), number.get(), montgomery_.get(), context_.get()), "reduce a number");
        require(BN_to_montgomery(number.get(), number.get(), montgomery_.get(), context_.get()), "reduce a number");
        return number;
    }

    std::shared_ptr<const EcKey> key_from(ByteView key, ByteView factor, ByteView addend) const {
        const BigNumber result = reduced(factor);
        require(BN_to_montgomery(result.get(), result.get(), montgomery_.get(), context_.get()), "multiply");
        require(
            BN_mod_mul_montgomery(result.get(), result.get(), reduced(key).get(), montgomery_.get(), context_.get()),
            "multiply");
        require(BN_mod_add_quick(result.get(), result.get(), reduced(addend).get(), order_), "add");
        Secret scalar(scalar_size);
        require(BN_bn2binpad(result.get(), scalar.data(), scalar_size), "write a number");
        return EcKey::from_private(curve_, scalar);
    }

private:
    Curve curve_;
    const BIGNUM* order_;
    BigNumberContext context_{require(BN_CTX_secure_new_ex(crypto_context()), "allocate numbers")};
    Handle<BN_MONT_CTX, BN_MONT_CTX_free> montgomery_{require(BN_MONT_CTX_new(), "allocate a modulus")};
};

} // namespace

std::shared_ptr<const EcKey> cocoon_of(const EcKey& caterpillar, const Expansion& expansion) {
    Secret blocks;
    for (const std::uint32_t counter : {1U, 2U, 3U}) {
        const std::uint32_t purpose = expansion.is_for_encryption ? UINT32_MAX : 0;
        for (const std::uint32_t word : {purpose, expansion.period, expansion.index, counter}) {
            for (const int shift : {24, 16, 8, 0}) blocks.push_back(static_cast<std::uint8_t>(word >> shift));
        }
    }
    Secret offset(blocks.size());
    Blocks(BlockCipher::aes, Mode::ecb, Direction::encrypt, expansion.key).run(blocks, offset.data());
    for (std::size_t i = 0; i < offset.size(); i++) offset[i] ^= blocks[i];
    return reconstructed(caterpillar, Bytes{1}, offset);
}

std::shared_ptr<const EcKey> reconstructed(const EcKey& key, ByteView factor, ByteView addend) {
    return Scalars(key.curve()).key_from(key.private_value(), factor, addend);
}

} // namespace clhsm::host

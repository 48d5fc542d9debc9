// Whole numbers of any size and points of P-256, for building cases and checking results.
#pragma once

#include "host/crypto/curves.h"
#include "support/text.h"

namespace clhsm::test {

class Integer {
public:
    // NOLINTNEXTLINE(google-explicit-constructor): small numbers stand in formulas
    Integer(std::int64_t small = 0) : value_(BN_new(), BN_free) {
        BN_set_word(get(), small < 0 ? 0 - static_cast<BN_ULONG>(small) : static_cast<BN_ULONG>(small));
        BN_set_negative(get(), small < 0 ? 1 : 0);
    }

    static Integer from(ByteView big_endian) {
        Integer result;
        BN_bin2bn(big_endian.data(), static_cast<int>(big_endian.size()), result.get());
        return result;
    }

    Bytes bytes() const {
        Bytes result(32);
        if (BN_is_negative(get()) == 1 || BN_bn2binpad(get(), result.data(), 32) != 32)
            throw std::range_error("not a 256-bit number");
        return result;
    }

    BIGNUM* get() const { return value_.get(); }
    static BN_CTX* context() {
        static BN_CTX* const shared = BN_CTX_new();
        return shared;
    }

    friend Integer operator+(const Integer& a, const Integer& b) { return apply(BN_add, a.get(), b.get()); }
    friend Integer operator-(const Integer& a, const Integer& b) { return apply(BN_sub, a.get(), b.get()); }
    friend Integer operator*(const Integer& a, const Integer& b) { return apply(BN_mul, a.get(), b.get(), context()); }
    friend Integer operator%(const Integer& a, const Integer& b) {
        return apply(BN_nnmod, a.get(), b.get(), context());
    }
    Integer operator<<(int bits) const { return apply(BN_lshift, get(), bits); }
    Integer operator>>(int bits) const { return apply(BN_rshift, get(), bits); }
    Integer inverse(const Integer& modulus) const { return apply(BN_mod_inverse, get(), modulus.get(), context()); }

private:
    template <class Function, class... Arguments>
    static Integer apply(Function function, Arguments... arguments) {
        Integer result;
        if (!function(result.get(), arguments...)) throw std::domain_error("no such number");
        return result;
    }

    std::shared_ptr<BIGNUM> value_;
};

inline Integer two_to(int bits) { return Integer(1) << bits; }
inline Integer p256_prime() { return two_to(256) - two_to(224) + two_to(192) + two_to(96) - 1; }
inline Integer p256_order() {
    return Integer::from(hex("ffffffff00000000ffffffffffffffffbce6faada7179e84f3b9cac2fc632551"));
}

// g * G + k * point, uncompressed. One zero byte for infinity, and nothing if the point is not on the curve.
inline Bytes p256_combination(const Integer& g, const Integer& k, ByteView point) {
    const EC_GROUP* group = host::group_of(host::Curve::p256);
    const host::CurvePoint decoded(EC_POINT_new(group));
    const host::CurvePoint sum(EC_POINT_new(group));
    if (EC_POINT_oct2point(group, decoded.get(), point.data(), point.size(), nullptr) != 1) return {};
    host::require(
        EC_POINT_mul(group, sum.get(), (g % p256_order()).get(), decoded.get(), (k % p256_order()).get(), nullptr),
        "multiply");
    Bytes encoded(65);
    encoded.resize(
        EC_POINT_point2oct(group, sum.get(), POINT_CONVERSION_UNCOMPRESSED, encoded.data(), encoded.size(), nullptr));
    return encoded;
}

inline Bytes point_with_x(const Integer& x, std::uint8_t format = 2) { return join({Bytes{format}, x.bytes()}); }

} // namespace clhsm::test

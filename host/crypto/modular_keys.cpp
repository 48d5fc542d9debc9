#include "host/crypto/modular_keys.h"

#include "host/error.h"

#include <openssl/core_names.h>
#include <openssl/dh.h>
#include <openssl/dsa.h>
#include <openssl/rsa.h>

#include <bit>

namespace clhsm::host {
namespace {

void require_key(bool condition, const char* reason) {
    if (!condition) throw InvalidKey(reason);
}

bool is_odd(ByteView number) { return !number.empty() && (number.back() & 1) != 0; }

KeyPointer generate_in(const PkeyContext& context) {
    EVP_PKEY* key = nullptr;
    require_key(EVP_PKEY_generate(context.get(), &key) == 1, "no key can be made with those sizes");
    return std::make_shared<Key>(Pkey(key));
}

Secret bytes_of_number(const BIGNUM* number) {
    Secret bytes(static_cast<std::size_t>(BN_num_bytes(number)));
    BN_bn2bin(number, bytes.data());
    return bytes;
}

// Whether 1 < value < limit - 1.
bool is_inside(ByteView value, ByteView limit) {
    const BigNumber next = secret_number(value);
    require(BN_add_word(next.get(), 1), "add");
    return bit_length(value) > 1 && BN_cmp(next.get(), secret_number(limit).get()) < 0;
}

Secret power(ByteView base, ByteView exponent, ByteView modulus) {
    const BigNumberContext numbers(require(BN_CTX_secure_new_ex(crypto_context()), "allocate numbers"));
    const BigNumber result = secret_number({});
    require(BN_mod_exp_mont_consttime(result.get(), secret_number(base).get(), secret_number(exponent).get(),
                                      secret_number(modulus).get(), numbers.get(), nullptr),
            "raise to a power");
    return bytes_of_number(result.get());
}

void check_rsa_exponent(ByteView exponent) {
    require_key(is_odd(exponent) && bit_length(exponent) > 1 && bit_length(exponent) <= 64,
                "an RSA public exponent is odd, more than 1, and has at most 64 bits");
}

void check_group(const ModularGroup& group) {
    require_key(is_odd(group.prime) && is_inside(group.base, group.prime),
                "the prime must be odd, and the base must lie inside it");
    if (group.subprime.empty()) return;
    const std::size_t bits = bit_length(group.subprime);
    require_key(bits == 160 || bits == 224 || bits == 256, "a DSA subprime has 160, 224 or 256 bits");
    require_key(is_odd(group.subprime) && power(group.base, group.subprime, group.prime) == Secret{1},
                "the subprime is not the order of the base");
}

} // namespace

std::size_t bit_length(ByteView big_endian) {
    while (!big_endian.empty() && big_endian.front() == 0) big_endian = big_endian.subspan(1);
    if (big_endian.empty()) return 0;
    return 8 * big_endian.size() - static_cast<std::size_t>(std::countl_zero(big_endian.front()));
}

KeyPointer generate_rsa(std::size_t bits, ByteView public_exponent) {
    check_rsa_exponent(public_exponent);
    const PkeyContext context = context_for("RSA", EVP_PKEY_keygen_init);
    require(EVP_PKEY_CTX_set_rsa_keygen_bits(context.get(), static_cast<int>(bits)), "set a size");
    require(EVP_PKEY_CTX_set1_rsa_keygen_pubexp(context.get(), secret_number(public_exponent).get()),
            "set an exponent");
    return generate_in(context);
}

void check_rsa(const Key& key) {
    const Secret modulus = key.number(OSSL_PKEY_PARAM_RSA_N);
    const Secret exponent = key.number(OSSL_PKEY_PARAM_RSA_E);
    require_key(is_odd(modulus), "an RSA modulus is odd");
    check_rsa_exponent(exponent);
    const Secret private_exponent = key.number(OSSL_PKEY_PARAM_RSA_D);
    if (private_exponent.empty()) return;

    // OpenSSL checks each result that it gets from the primes, and falls back on this exponent.
    const Secret sample{0x5a, 0x17};
    require_key(power(power(sample, exponent, modulus), private_exponent, modulus) == sample,
                "the private exponent does not undo the public one");
    const Secret first = key.number(OSSL_PKEY_PARAM_RSA_FACTOR1);
    if (first.empty()) return;
    const BigNumberContext numbers(require(BN_CTX_secure_new_ex(crypto_context()), "allocate numbers"));
    const BigNumber product = secret_number({});
    require(BN_mul(product.get(), secret_number(first).get(),
                   secret_number(key.number(OSSL_PKEY_PARAM_RSA_FACTOR2)).get(), numbers.get()),
            "multiply");
    require_key(bytes_of_number(product.get()) == modulus, "the two primes are not the modulus's factors");
}

KeyPointer generate_dsa_group(std::size_t prime_bits, std::size_t subprime_bits) {
    const PkeyContext context = context_for("DSA", EVP_PKEY_paramgen_init);
    require(EVP_PKEY_CTX_set_dsa_paramgen_bits(context.get(), static_cast<int>(prime_bits)), "set a size");
    require(EVP_PKEY_CTX_set_dsa_paramgen_q_bits(context.get(), static_cast<int>(subprime_bits)), "set a size");
    return generate_in(context);
}

KeyPointer generate_dh_group(std::size_t prime_bits) {
    const PkeyContext context = context_for("DH", EVP_PKEY_paramgen_init);
    require(EVP_PKEY_CTX_set_dh_paramgen_prime_len(context.get(), static_cast<int>(prime_bits)), "set a size");
    return generate_in(context);
}

KeyPointer ModularGroup::key(ByteView public_value, ByteView private_value) const {
    check_group(*this);
    KeyBuilder builder;
    builder.number(OSSL_PKEY_PARAM_FFC_P, prime).number(OSSL_PKEY_PARAM_FFC_G, base);
    if (!subprime.empty()) builder.number(OSSL_PKEY_PARAM_FFC_Q, subprime);
    Secret computed;
    if (!private_value.empty()) {
        require_key(is_inside(private_value, subprime.empty() ? prime : subprime), "the private value is out of range");
        builder.number(OSSL_PKEY_PARAM_PRIV_KEY, private_value);
        public_value = computed = power(base, private_value, prime);
    }
    require_key(is_inside(public_value, prime), "the public value is out of range");
    builder.number(OSSL_PKEY_PARAM_PUB_KEY, public_value);
    return std::make_shared<Key>(builder.build(subprime.empty() ? "DH" : "DSA"));
}

KeyPointer ModularGroup::generate(std::size_t private_bits) const {
    check_group(*this);
    const ByteView limit = subprime.empty() ? prime : subprime;
    require_key(private_bits == 0 || (private_bits >= 160 && private_bits <= bit_length(limit)),
                "a private value has at least 160 bits, and no more than the prime");
    // With the top bit forced as well, a prime just over a power of two would leave almost nothing to draw.
    const bool has_exact_length = private_bits != 0 && private_bits < bit_length(limit);
    const std::size_t bits = has_exact_length ? private_bits : bit_length(limit);
    Secret value((bits + 7) / 8);
    const std::size_t spare_bits = 8 * value.size() - bits;
    do {
        fill_random(value);
        value.front() &= static_cast<std::uint8_t>(0xff >> spare_bits);
        if (has_exact_length) value.front() |= static_cast<std::uint8_t>(0x80 >> spare_bits);
    } while (!is_inside(value, limit));
    return key({}, value);
}

std::optional<Secret> agree_dh(const Key& own, ByteView peer) {
    const Secret prime = own.number(OSSL_PKEY_PARAM_FFC_P);
    if (!is_inside(peer, prime)) return std::nullopt;
    const Key other(KeyBuilder()
                        .number(OSSL_PKEY_PARAM_FFC_P, prime)
                        .number(OSSL_PKEY_PARAM_FFC_G, own.number(OSSL_PKEY_PARAM_FFC_G))
                        .number(OSSL_PKEY_PARAM_PUB_KEY, peer)
                        .build("DH"));
    const PkeyContext context = own.context(EVP_PKEY_derive_init);
    require(EVP_PKEY_CTX_set_dh_pad(context.get(), 1), "ask for padding");
    Secret secret(prime.size());
    std::size_t size = secret.size();
    if (EVP_PKEY_derive_set_peer(context.get(), other.handle()) != 1 ||
        EVP_PKEY_derive(context.get(), secret.data(), &size) != 1)
        return std::nullopt;
    return secret;
}

} // namespace clhsm::host

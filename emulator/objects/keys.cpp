#include "emulator/objects/keys.h"

#include "emulator/objects/ec_keys.h"
#include "emulator/objects/post_quantum_keys.h"
#include "emulator/objects/rules.h"
#include "emulator/objects/schema.h"
#include "host/crypto/blocks.h"
#include "host/crypto/hash.h"
#include "host/error.h"
#include "host/operations/hss.h"

#include <openssl/core_names.h>

namespace clhsm::emulator {
namespace {

struct NumberName {
    CK_ATTRIBUTE_TYPE type;
    const char* in_openssl;
};

constexpr std::array<NumberName, 8> rsa_numbers{{
    {CKA_MODULUS, OSSL_PKEY_PARAM_RSA_N},
    {CKA_PUBLIC_EXPONENT, OSSL_PKEY_PARAM_RSA_E},
    {CKA_PRIVATE_EXPONENT, OSSL_PKEY_PARAM_RSA_D},
    {CKA_PRIME_1, OSSL_PKEY_PARAM_RSA_FACTOR1},
    {CKA_PRIME_2, OSSL_PKEY_PARAM_RSA_FACTOR2},
    {CKA_EXPONENT_1, OSSL_PKEY_PARAM_RSA_EXPONENT1},
    {CKA_EXPONENT_2, OSSL_PKEY_PARAM_RSA_EXPONENT2},
    {CKA_COEFFICIENT, OSSL_PKEY_PARAM_RSA_COEFFICIENT1},
}};

constexpr std::array<NumberName, 3> group_numbers{
    {{CKA_PRIME, OSSL_PKEY_PARAM_FFC_P}, {CKA_SUBPRIME, OSSL_PKEY_PARAM_FFC_Q}, {CKA_BASE, OSSL_PKEY_PARAM_FFC_G}}};

// This bounds the work that one number can cause.
ByteView number_in(const Attributes& object, CK_ATTRIBUTE_TYPE type) {
    const ByteView number = object.bytes(type);
    if (number.empty() || number.size() > max_modulus_bits / 8 + 1)
        throw Error(CKR_ATTRIBUTE_VALUE_INVALID, describe_attribute(type) + " is empty, or has over 8,192 bits");
    return number;
}

ByteView modulus_in(const Attributes& object, CK_ATTRIBUTE_TYPE type) {
    require(host::bit_length(number_in(object, type)) >= min_modulus_bits, CKR_ATTRIBUTE_VALUE_INVALID,
            "a modulus has at least 512 bits");
    return object.bytes(type);
}

// OpenSSL takes the primes only with all three numbers that follow from them.
host::KeyPointer read_rsa_key(const Attributes& object) {
    modulus_in(object, CKA_MODULUS);
    const bool has_all = std::all_of(rsa_numbers.begin(), rsa_numbers.end(),
                                     [&](const NumberName& name) { return !object.bytes_or_none(name.type).empty(); });
    host::KeyBuilder builder;
    for (const NumberName& name : std::span(rsa_numbers).first(has_all ? 8 : has_secrets(object) ? 3 : 2))
        builder.number(name.in_openssl, number_in(object, name.type));
    return std::make_shared<host::Key>(builder.build("RSA"));
}

// Three bytes of a digest would give away a short secret.
Bytes check_value_of(CK_KEY_TYPE type, ByteView value) {
    if (value.size() < 16) return {};
    Bytes block(host::aes_block_size);
    if (is_generic_secret(type)) {
        block = host::Hasher(host::Hash::sha1).update(value).finish();
    } else {
        const auto cipher = type == CKK_AES ? host::BlockCipher::aes : host::BlockCipher::triple_des;
        host::Blocks(cipher, host::Mode::ecb, host::Direction::encrypt, value).run(block, block.data());
    }
    Bytes start = to_bytes(ByteView(block).first(3));
    wipe(block.data(), block.size()); // all of it is GCM's hash key
    return start;
}

// An empty one in a template asks for none.
void write_check_value(Attributes& object, ByteView computed) {
    const auto given = object.find(CKA_CHECK_VALUE);
    require(!given || given->empty() || same_bytes(*given, computed), CKR_ATTRIBUTE_VALUE_INVALID,
            "CKA_CHECK_VALUE is not that of the value");
    if (!given) object.set(CKA_CHECK_VALUE, computed);
}

void complete_certificate(Attributes& object) {
    const CK_CERTIFICATE_TYPE type = object.number(CKA_CERTIFICATE_TYPE);
    require(type == CKC_X_509 || type == CKC_CLHSM_IEEE1609, CKR_ATTRIBUTE_VALUE_INVALID,
            "CKA_CERTIFICATE_TYPE must be CKC_X_509 or CKC_CLHSM_IEEE1609");
    const ByteView value = object.bytes(CKA_VALUE);
    require(!value.empty() || !object.bytes(CKA_URL).empty(), CKR_TEMPLATE_INCOMPLETE,
            "a certificate needs a CKA_VALUE or a CKA_URL");
    const Bytes digest = host::Hasher(host::Hash::sha1).update(value).finish();
    write_check_value(object, ByteView(digest).first(value.empty() ? 0 : 3));
    if (!object.has(CKA_NAME_HASH_ALGORITHM)) object.set_number(CKA_NAME_HASH_ALGORITHM, CKM_SHA_1);
}

// Gives InvalidKey the code that suits the object.
template <class Action>
auto with_key_errors(const Attributes& object, const Action& action) {
    try {
        return action();
    } catch (const host::InvalidKey& error) {
        throw Error(shape_of(object) == ec_public ? CKR_PUBLIC_KEY_INVALID : CKR_ATTRIBUTE_VALUE_INVALID, error.what());
    }
}

} // namespace

std::size_t checked_modulus_bits(std::size_t bits) {
    require(bits >= min_modulus_bits && bits <= max_modulus_bits, CKR_KEY_SIZE_RANGE,
            "a modulus has 512 to 8,192 bits");
    return bits;
}

host::ModularGroup group_of(const Attributes& object) {
    return {modulus_in(object, CKA_PRIME),
            object.number(CKA_KEY_TYPE) == CKK_DSA ? number_in(object, CKA_SUBPRIME) : ByteView(),
            number_in(object, CKA_BASE)};
}

host::KeyPointer read_key(const Attributes& object) {
    return with_key_errors(object, [&]() -> host::KeyPointer {
        const Shape shape = shape_of(object);
        if ((shape & (ec_public | ec_private)) != 0) return read_ec_key(object);
        if ((shape & (pq_public | pq_private)) != 0) return read_post_quantum_key(object);
        if ((shape & (rsa_public | rsa_private)) != 0) return read_rsa_key(object);
        if (shape == hss_public) return std::make_shared<host::HssKey>(object.bytes(CKA_VALUE));
        const ByteView value = number_in(object, CKA_VALUE);
        return has_secrets(object) ? group_of(object).key({}, value) : group_of(object).key(value, {});
    });
}

void write_key(Attributes& object, const host::Key& key) {
    const Shape shape = shape_of(object);
    const auto write_numbers = [&](std::span<const NumberName> names) {
        for (const NumberName& name : names) {
            if (find_rule(name.type, shape) == nullptr) continue;
            if (const Secret number = key.number(name.in_openssl); !number.empty()) object.set(name.type, number);
        }
    };
    const auto write_bits = [&](CK_ATTRIBUTE_TYPE type, CK_ATTRIBUTE_TYPE of) {
        if (find_rule(type, shape) != nullptr)
            object.agree_on(type, bytes_of_value(CK_ULONG{host::bit_length(object.bytes(of))}));
    };
    if (const auto* on_curve = dynamic_cast<const host::EcKey*>(&key)) {
        write_ec_key(object, *on_curve);
    } else if (const auto* post_quantum = dynamic_cast<const host::PostQuantumKey*>(&key)) {
        write_post_quantum_key(object, *post_quantum);
    } else if (const auto* hss = dynamic_cast<const host::HssKey*>(&key)) {
        object.agree_on(CKA_HSS_LEVELS, bytes_of_value(CK_ULONG{hss->levels()}));
        object.agree_on(CKA_HSS_LMS_TYPE, bytes_of_value(CK_ULONG{hss->tree_type()}));
        object.agree_on(CKA_HSS_LMOTS_TYPE, bytes_of_value(CK_ULONG{hss->one_time_type()}));
    } else if ((shape & (rsa_public | rsa_private)) != 0) {
        write_numbers(rsa_numbers);
    } else {
        write_numbers(group_numbers);
        write_numbers(std::array{
            NumberName{CKA_VALUE, has_secrets(object) ? OSSL_PKEY_PARAM_PRIV_KEY : OSSL_PKEY_PARAM_PUB_KEY}});
    }
    write_bits(CKA_MODULUS_BITS, CKA_MODULUS);
    write_bits(CKA_PRIME_BITS, CKA_PRIME);
    write_bits(CKA_SUB_PRIME_BITS, CKA_SUBPRIME);
    write_bits(CKA_VALUE_BITS, CKA_VALUE);
    if (!is_key(object)) return;
    if (object.bytes_or_none(CKA_PUBLIC_KEY_INFO).empty()) object.erase(CKA_PUBLIC_KEY_INFO);
    object.agree_on(CKA_PUBLIC_KEY_INFO, key.public_key_info());
}

std::optional<std::size_t> fixed_size_of(CK_KEY_TYPE type) {
    if (type == CKK_DES2) return 16;
    return type == CKK_DES3 ? std::optional<std::size_t>(24) : std::nullopt;
}

bool is_valid_secret_size(CK_KEY_TYPE type, std::size_t size) {
    if (type == CKK_AES) return size == 16 || size == 24 || size == 32;
    return size > 0 && size <= max_secret_key_size && fixed_size_of(type).value_or(size) == size;
}

void set_parity(CK_KEY_TYPE type, ByteSpan value) {
    if (type != CKK_DES2 && type != CKK_DES3) return;
    for (std::uint8_t& byte : value) byte ^= static_cast<std::uint8_t>(__builtin_parity(byte) ^ 1);
}

bool is_generic_secret(CK_KEY_TYPE type) {
    return type == CKK_GENERIC_SECRET || type == CKK_SHA_1_HMAC ||
           (type >= CKK_SHA256_HMAC && type <= CKK_SHA224_HMAC) ||
           (type >= CKK_SHA3_224_HMAC && type <= CKK_SHA3_512_HMAC);
}

void write_secret_key(Attributes& object, ByteView value) {
    const CK_KEY_TYPE type = object.number(CKA_KEY_TYPE);
    require(is_generic_secret(type) || type == CKK_AES || fixed_size_of(type), CKR_ATTRIBUTE_VALUE_INVALID,
            "a secret key is generic, or for HMAC, AES or triple DES");
    const std::size_t size = value.size();
    require(is_valid_secret_size(type, size), CKR_ATTRIBUTE_VALUE_INVALID, "the key's length does not suit its type");
    object.agree_on(CKA_VALUE_LEN, bytes_of_value(CK_ULONG{size}));
    object.set(CKA_VALUE, value);
    write_check_value(object, check_value_of(type, value));
}

Attributes import_object(const Attributes& requested) {
    Attributes object = complete_template(requested);
    const Shape shape = shape_of(object);
    if (shape == certificate) {
        complete_certificate(object);
    } else if (shape == secret_key) {
        write_secret_key(object, requested.bytes(CKA_VALUE));
    } else if ((shape & any_group) != 0) {
        object.agree_on(CKA_PRIME_BITS, bytes_of_value(CK_ULONG{host::bit_length(group_of(object).prime)}));
    } else if (shape != data) {
        const host::KeyPointer key = read_key(object);
        if ((shape & (rsa_public | rsa_private)) != 0) with_key_errors(object, [&] { host::check_rsa(*key); });
        write_key(object, *key);
    }
    return object;
}

} // namespace clhsm::emulator

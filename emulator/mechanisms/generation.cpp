// The key material of C_GenerateKey and C_GenerateKeyPair.
#include "emulator/mechanisms/mechanism.h"
#include "emulator/objects/ec_keys.h"
#include "emulator/objects/keys.h"
#include "emulator/objects/post_quantum_keys.h"

namespace clhsm::emulator {
namespace {

using Objects = std::span<Attributes>;

void write_all(Objects objects, const host::Key& key) {
    for (Attributes& object : objects) write_key(object, key);
}

void generate_secret(Objects objects) {
    Attributes& key = objects.front();
    const CK_KEY_TYPE type = key.number(CKA_KEY_TYPE);
    const std::optional<std::size_t> fixed = fixed_size_of(type);
    const std::size_t size = fixed ? *fixed : key.number(CKA_VALUE_LEN);
    require(is_valid_secret_size(type, size), CKR_KEY_SIZE_RANGE, "CKA_VALUE_LEN does not suit the key's type");
    Secret value(size);
    host::fill_random(value);
    set_parity(type, value);
    write_secret_key(key, value);
}

void generate_on_curve(Objects pair) {
    // A few clients name the curve only in the private key's template.
    const Bytes parameters = to_bytes(pair[pair[0].has(CKA_EC_PARAMS) ? 0 : 1].bytes(CKA_EC_PARAMS));
    for (Attributes& half : pair) half.agree_on(CKA_EC_PARAMS, parameters);
    write_all(pair, *host::EcKey::generate(curve_of(pair.front())));
}

void generate_post_quantum(Objects pair) {
    write_all(pair, *host::PostQuantumKey::generate(parameter_set_of(pair[pair[0].has(CKA_PARAMETER_SET) ? 0 : 1])));
}

void generate_rsa(Objects pair) {
    const Attributes& wanted = pair.front();
    const ByteView exponent = wanted.bytes_or_none(CKA_PUBLIC_EXPONENT);
    write_all(pair, *host::generate_rsa(checked_modulus_bits(wanted.number(CKA_MODULUS_BITS)),
                                        host::bit_length(exponent) == 0 ? Bytes{1, 0, 1} : to_bytes(exponent)));
}

void generate_in_group(Objects pair) {
    const std::size_t private_bits = pair.back().has(CKA_VALUE_BITS) ? pair.back().number(CKA_VALUE_BITS) : 0;
    // It is set from the value, which may be shorter if the prime's length is asked for.
    pair.back().erase(CKA_VALUE_BITS);
    write_all(pair, *group_of(pair.front()).generate(private_bits));
}

void generate_group(Objects objects) {
    const Attributes& wanted = objects.front();
    const std::size_t bits = checked_modulus_bits(wanted.number(CKA_PRIME_BITS));
    // Finding a longer safe prime takes hours.
    require(bits <= 3072, CKR_KEY_SIZE_RANGE, "a generated group has at most 3,072 bits");
    if (wanted.number(CKA_KEY_TYPE) == CKK_DH) return write_all(objects, *host::generate_dh_group(bits));
    const std::size_t subprime_bits = wanted.has(CKA_SUB_PRIME_BITS) ? wanted.number(CKA_SUB_PRIME_BITS)
                                      : bits < 2048                  ? 160
                                                                     : 256;
    require(subprime_bits <= 256, CKR_KEY_SIZE_RANGE, "a DSA subprime has at most 256 bits");
    write_all(objects, *host::generate_dsa_group(bits, subprime_bits));
}

constexpr Family single(CK_KEY_TYPE type, CK_ULONG smallest, CK_ULONG largest,
                        void (*generate)(Objects) = generate_secret, CK_OBJECT_CLASS object_class = CKO_SECRET_KEY) {
    return {CKF_GENERATE, only(type), smallest, largest, nullptr, nullptr, nullptr, generate, object_class};
}

constexpr Family pairs(CK_KEY_TYPE type, void (*generate)(Objects), CK_ULONG smallest = min_modulus_bits,
                       CK_ULONG largest = max_modulus_bits, CK_FLAGS flags = 0) {
    return {CKF_GENERATE_KEY_PAIR | flags, only(type), smallest, largest, nullptr, nullptr, nullptr, generate};
}

constexpr CK_FLAGS by_name = on_named_curves | CKF_EC_CURVENAME;

} // namespace

constexpr Family families::generic_keys = single(CKK_GENERIC_SECRET, 8, 8 * max_secret_key_size);
constexpr Family families::aes_keys = single(CKK_AES, 16, 32);
constexpr Family families::des2_keys = single(CKK_DES2, 16, 16);
constexpr Family families::des3_keys = single(CKK_DES3, 24, 24);
constexpr Family families::dsa_groups = single(CKK_DSA, 1024, 3072, generate_group, CKO_DOMAIN_PARAMETERS);
constexpr Family families::dh_groups = single(CKK_DH, min_modulus_bits, 3072, generate_group, CKO_DOMAIN_PARAMETERS);
constexpr Family families::ec_pairs = pairs(CKK_EC, generate_on_curve, 160, 571, on_weierstrass_curves | CKF_EC_F_2M);
constexpr Family families::edwards_pairs = pairs(CKK_EC_EDWARDS, generate_on_curve, 255, 448, by_name);
constexpr Family families::montgomery_pairs = pairs(CKK_EC_MONTGOMERY, generate_on_curve, 255, 448, by_name);
constexpr Family families::ml_kem_pairs = pairs(CKK_ML_KEM, generate_post_quantum, 800, 1568);
constexpr Family families::ml_dsa_pairs = pairs(CKK_ML_DSA, generate_post_quantum, 1312, 2592);
constexpr Family families::x_wing_pairs = pairs(CKK_CLHSM_XWING, generate_post_quantum, 1216, 1216);
constexpr Family families::slh_dsa_pairs = pairs(CKK_SLH_DSA, generate_post_quantum, 32, 64);
constexpr Family families::rsa_pairs = pairs(CKK_RSA, generate_rsa);
constexpr Family families::dsa_pairs = pairs(CKK_DSA, generate_in_group);
constexpr Family families::dh_pairs = pairs(CKK_DH, generate_in_group);

} // namespace clhsm::emulator

#include "emulator/mechanisms/mechanism.h"

#include "clhsm/pdcp.h"

namespace clhsm::emulator {
namespace {

using host::Hash;
using namespace families;

#define CLHSM_ROW(type, family) \
    Mechanism { type, #type, &(family) }
#define CLHSM_HASHED(type, family, hash) \
    Mechanism { type, #type, &(family), Hash::hash }

// The standard spells SHA-1 in two ways.
#define CLHSM_DIGESTS(NAME, hash) \
    CLHSM_HASHED(CKM_##NAME, digest, hash), CLHSM_HASHED(CKM_##NAME##_HMAC, hmac, hash), \
        CLHSM_HASHED(CKM_##NAME##_HMAC_GENERAL, general_hmac, hash)
#define CLHSM_SIGNATURES(NAME, hash) \
    CLHSM_HASHED(CKM_##NAME##_RSA_PKCS, rsa_pkcs1_signature, hash), \
        CLHSM_HASHED(CKM_##NAME##_RSA_PKCS_PSS, rsa_pss, hash), CLHSM_HASHED(CKM_ECDSA_##NAME, ecdsa, hash)
#define CLHSM_OLDER_HASH(NAME, hash) \
    CLHSM_HASHED(CKM_DSA_##NAME, dsa, hash), CLHSM_HASHED(CKM_##NAME##_KEY_DERIVATION, digest_derivation, hash)

#define CLHSM_PREHASHED(NAME, hash) \
    CLHSM_HASHED(CKM_HASH_ML_DSA_##NAME, ml_dsa, hash), CLHSM_HASHED(CKM_HASH_SLH_DSA_##NAME, slh_dsa, hash)

template <class Row, std::size_t size>
constexpr std::array<Row, size> by_type(std::array<Row, size> rows) {
    std::sort(rows.begin(), rows.end(), [](const Row& a, const Row& b) { return a.type < b.type; });
    return rows;
}

constexpr auto mechanisms = by_type(std::to_array({
    CLHSM_ROW(CKM_ECIES, ecies),
    CLHSM_ROW(CKM_CLHSM_SUCI, suci),
    CLHSM_ROW(CKM_CLHSM_ECQV, ecqv),
    CLHSM_ROW(CKM_CLHSM_V2X_DECRYPT, v2x_decryption),
    CLHSM_ROW(CKM_CLHSM_V2X_DERIVE, v2x_derivation),
    CLHSM_ROW(CKM_MILENAGE, authentication),
    CLHSM_ROW(CKM_MILENAGE_RESYNC, authentication),
    CLHSM_ROW(CKM_MILENAGE_AUTS, authentication),
    CLHSM_ROW(CKM_TUAK, authentication),
    CLHSM_ROW(CKM_TUAK_RESYNC, authentication),
    CLHSM_ROW(CKM_TUAK_AUTS, authentication),
    CLHSM_ROW(CKM_CLHSM_5G_AKA, authentication),
    CLHSM_ROW(CKM_CLHSM_EAP_AKA_PRIME, authentication),
    CLHSM_ROW(CKM_CLHSM_EPS_AKA, authentication),
    CLHSM_ROW(CKM_CLHSM_UMTS_AKA, authentication),
    CLHSM_ROW(CKM_CLHSM_AKA_RESYNC, authentication),
    CLHSM_ROW(CKM_CLHSM_REWRAP, rewrapping),

    CLHSM_ROW(CKM_CLHSM_NEA0, null_cipher),
    CLHSM_ROW(CKM_CLHSM_NEA1, cipher_128),
    CLHSM_ROW(CKM_CLHSM_NEA2, aes_cipher_128),
    CLHSM_ROW(CKM_CLHSM_NEA3, cipher_128),
    CLHSM_ROW(CKM_CLHSM_NEA4, cipher_256),
    CLHSM_ROW(CKM_CLHSM_NEA5, aes_cipher_256),
    CLHSM_ROW(CKM_CLHSM_NEA6, cipher_256),
    CLHSM_ROW(CKM_CLHSM_NIA0, null_mac),
    CLHSM_ROW(CKM_CLHSM_NIA1, mac_128),
    CLHSM_ROW(CKM_CLHSM_NIA2, aes_mac_128),
    CLHSM_ROW(CKM_CLHSM_NIA3, mac_128),
    CLHSM_ROW(CKM_CLHSM_NIA4, mac_256),
    CLHSM_ROW(CKM_CLHSM_NIA5, aes_mac_256),
    CLHSM_ROW(CKM_CLHSM_NIA6, mac_256),
    CLHSM_ROW(CKM_CLHSM_KUZNYECHIK_CTR, cipher_256),
    CLHSM_ROW(CKM_CLHSM_SIMON_CTR, cipher_128),
    CLHSM_ROW(CKM_CLHSM_SIMON_ECB, cipher_128),
    CLHSM_ROW(CKM_CLHSM_PDCP, pdcp),

    CLHSM_ROW(CKM_ML_KEM_KEY_PAIR_GEN, ml_kem_pairs),
    CLHSM_ROW(CKM_ML_KEM, ml_kem),
    CLHSM_ROW(CKM_CLHSM_XWING_KEY_PAIR_GEN, x_wing_pairs),
    CLHSM_ROW(CKM_ML_DSA_KEY_PAIR_GEN, ml_dsa_pairs),
    CLHSM_ROW(CKM_ML_DSA, ml_dsa),
    CLHSM_ROW(CKM_HASH_ML_DSA, ml_dsa),
    CLHSM_ROW(CKM_EXTMU_ML_DSA, ml_dsa),
    CLHSM_ROW(CKM_HSS, hss),
    CLHSM_ROW(CKM_CLHSM_FALCON, falcon),
    CLHSM_ROW(CKM_SLH_DSA_KEY_PAIR_GEN, slh_dsa_pairs),
    CLHSM_ROW(CKM_SLH_DSA, slh_dsa),
    CLHSM_ROW(CKM_HASH_SLH_DSA, slh_dsa),
    CLHSM_PREHASHED(SHA224, sha224),
    CLHSM_PREHASHED(SHA256, sha256),
    CLHSM_PREHASHED(SHA384, sha384),
    CLHSM_PREHASHED(SHA512, sha512),
    CLHSM_PREHASHED(SHA3_224, sha3_224),
    CLHSM_PREHASHED(SHA3_256, sha3_256),
    CLHSM_PREHASHED(SHA3_384, sha3_384),
    CLHSM_PREHASHED(SHA3_512, sha3_512),
    CLHSM_PREHASHED(SHAKE128, shake128),
    CLHSM_PREHASHED(SHAKE256, shake256),

    CLHSM_ROW(CKM_EC_KEY_PAIR_GEN, ec_pairs),
    CLHSM_ROW(CKM_EC_EDWARDS_KEY_PAIR_GEN, edwards_pairs),
    CLHSM_ROW(CKM_EC_MONTGOMERY_KEY_PAIR_GEN, montgomery_pairs),
    CLHSM_ROW(CKM_ECDSA, ecdsa),
    CLHSM_ROW(CKM_EDDSA, eddsa),
    CLHSM_ROW(CKM_ECDH1_DERIVE, ecdh),
    CLHSM_ROW(CKM_ECDH1_COFACTOR_DERIVE, ecdh),

    CLHSM_ROW(CKM_RSA_PKCS_KEY_PAIR_GEN, rsa_pairs),
    CLHSM_ROW(CKM_RSA_X_509, rsa_raw),
    CLHSM_ROW(CKM_RSA_PKCS, rsa_pkcs1),
    CLHSM_ROW(CKM_RSA_PKCS_PSS, rsa_pss),
    CLHSM_ROW(CKM_RSA_PKCS_OAEP, rsa_oaep),

    CLHSM_ROW(CKM_DSA_PARAMETER_GEN, dsa_groups),
    CLHSM_ROW(CKM_DSA_KEY_PAIR_GEN, dsa_pairs),
    CLHSM_ROW(CKM_DSA, dsa),
    CLHSM_ROW(CKM_DH_PKCS_PARAMETER_GEN, dh_groups),
    CLHSM_ROW(CKM_DH_PKCS_KEY_PAIR_GEN, dh_pairs),
    CLHSM_ROW(CKM_DH_PKCS_DERIVE, dh),

    CLHSM_ROW(CKM_GENERIC_SECRET_KEY_GEN, generic_keys),
    CLHSM_ROW(CKM_AES_KEY_GEN, aes_keys),
    CLHSM_ROW(CKM_AES_ECB, aes),
    CLHSM_ROW(CKM_AES_CBC, aes),
    CLHSM_ROW(CKM_AES_CBC_PAD, aes),
    CLHSM_ROW(CKM_AES_CTR, aes),
    CLHSM_ROW(CKM_AES_GCM, aes),
    CLHSM_ROW(CKM_AES_OFB, aes),
    CLHSM_ROW(CKM_AES_CFB8, aes),
    CLHSM_ROW(CKM_AES_CFB128, aes),
    CLHSM_ROW(CKM_AES_GMAC, gmac),
    CLHSM_ROW(CKM_AES_KEY_WRAP, aes),
    CLHSM_ROW(CKM_AES_KEY_WRAP_KWP, aes),
    CLHSM_ROW(CKM_AES_CMAC, aes_mac),
    CLHSM_ROW(CKM_AES_CMAC_GENERAL, aes_mac),
    CLHSM_ROW(CKM_AES_MAC, aes_mac),
    CLHSM_ROW(CKM_AES_MAC_GENERAL, aes_mac),
    CLHSM_ROW(CKM_AES_ECB_ENCRYPT_DATA, aes_derivation),
    CLHSM_ROW(CKM_AES_CBC_ENCRYPT_DATA, aes_derivation),

    CLHSM_ROW(CKM_DES2_KEY_GEN, des2_keys),
    CLHSM_ROW(CKM_DES3_KEY_GEN, des3_keys),
    CLHSM_ROW(CKM_DES3_ECB, des3),
    CLHSM_ROW(CKM_DES3_CBC, des3),
    CLHSM_ROW(CKM_DES3_CBC_PAD, des3),
    CLHSM_ROW(CKM_DES3_CMAC, des3_mac),
    CLHSM_ROW(CKM_DES3_CMAC_GENERAL, des3_mac),
    CLHSM_ROW(CKM_DES3_MAC, des3_mac),
    CLHSM_ROW(CKM_DES3_MAC_GENERAL, des3_mac),

    CLHSM_ROW(CKM_NIST_PRF_KDF, prf_kdf),
    CLHSM_ROW(CKM_PKCS5_PBKD2, pbkdf2),

    CLHSM_HASHED(CKM_SHAKE_128, shake, shake128),
    CLHSM_HASHED(CKM_SHAKE_256, shake, shake256),
    CLHSM_DIGESTS(SHA_1, sha1),
    CLHSM_DIGESTS(SHA224, sha224),
    CLHSM_DIGESTS(SHA256, sha256),
    CLHSM_DIGESTS(SHA384, sha384),
    CLHSM_DIGESTS(SHA512, sha512),
    CLHSM_DIGESTS(SHA512_224, sha512_224),
    CLHSM_DIGESTS(SHA512_256, sha512_256),
    CLHSM_DIGESTS(SHA3_224, sha3_224),
    CLHSM_DIGESTS(SHA3_256, sha3_256),
    CLHSM_DIGESTS(SHA3_384, sha3_384),
    CLHSM_DIGESTS(SHA3_512, sha3_512),
    CLHSM_SIGNATURES(SHA1, sha1),
    CLHSM_SIGNATURES(SHA224, sha224),
    CLHSM_SIGNATURES(SHA256, sha256),
    CLHSM_SIGNATURES(SHA384, sha384),
    CLHSM_SIGNATURES(SHA512, sha512),
    CLHSM_SIGNATURES(SHA3_224, sha3_224),
    CLHSM_SIGNATURES(SHA3_256, sha3_256),
    CLHSM_SIGNATURES(SHA3_384, sha3_384),
    CLHSM_SIGNATURES(SHA3_512, sha3_512),
    CLHSM_OLDER_HASH(SHA1, sha1),
    CLHSM_OLDER_HASH(SHA224, sha224),
    CLHSM_OLDER_HASH(SHA256, sha256),
    CLHSM_OLDER_HASH(SHA384, sha384),
    CLHSM_OLDER_HASH(SHA512, sha512),
}));

constexpr auto aliases = by_type(std::to_array<Alias>({
    {CKM_AES_KW, CKM_AES_KEY_WRAP},
    {CKM_AES_KWP, CKM_AES_KEY_WRAP_KWP},
    {CKM_AES_KEY_WRAP_PAD, CKM_AES_KEY_WRAP_KWP}, // as version 2.40 had it, and SoftHSM2 has
    {CKM_RSA_FIPS_186_3_AUX_PRIME_KEY_PAIR_GEN, CKM_RSA_PKCS_KEY_PAIR_GEN},
    {CKM_RSA_FIPS_186_3_PRIME_KEY_PAIR_GEN, CKM_RSA_PKCS_KEY_PAIR_GEN},
    {0x1089, CKM_AES_CMAC_GENERAL},
    {0x80000110, CKM_SHA224_RSA_PKCS},
    {0x80000111, CKM_SHA224_RSA_PKCS_PSS},
    {0x80000112, CKM_SHA224},
    {0x80000113, CKM_SHA224_HMAC},
    {0x80000114, CKM_SHA224_HMAC_GENERAL},
    {0x80000115, CKM_SHA224_KEY_DERIVATION},
    {0x80000118, CKM_AES_CFB8},
    {0x80000119, CKM_AES_CFB128},
    {0x8000011A, CKM_AES_OFB},
    {lunas_older_gcm, CKM_AES_GCM},
    {lunas_older_gmac, CKM_AES_GMAC},
    {lunas_older_eddsa, CKM_EDDSA},
    {0x80000122, CKM_ECDSA_SHA224},
    {0x80000123, CKM_ECDSA_SHA256},
    {0x80000124, CKM_ECDSA_SHA384},
    {0x80000125, CKM_ECDSA_SHA512},
    {0x80000140, CKM_DSA_SHA224},
    {0x80000141, CKM_DSA_SHA256},
    {0x80000C01, CKM_EC_EDWARDS_KEY_PAIR_GEN},
    {0x80000D01, CKM_EC_MONTGOMERY_KEY_PAIR_GEN},
}));

template <class Row, std::size_t size>
const Row* row_of(const std::array<Row, size>& rows, CK_MECHANISM_TYPE type) {
    const Row* row =
        std::partition_point(rows.begin(), rows.end(), [&](const Row& other) { return other.type < type; });
    return row != rows.end() && row->type == type ? row : nullptr;
}

} // namespace

CK_FLAGS Mechanism::flags() const {
    return family->key_types[0] != CKK_SLH_DSA || host::has_slh_dsa() ? family->flags : family->flags & CKF_VERIFY;
}

std::span<const Mechanism> all_mechanisms() { return mechanisms; }
std::span<const Alias> all_aliases() { return aliases; }

CK_MECHANISM_TYPE without_alias(CK_MECHANISM_TYPE type) {
    const Alias* alias = row_of(aliases, type);
    return alias != nullptr ? alias->stands_for : type;
}

const Mechanism& find_mechanism(CK_MECHANISM_TYPE type) {
    const Mechanism* mechanism = row_of(mechanisms, without_alias(type));
    if (mechanism == nullptr) throw Error(CKR_MECHANISM_INVALID, "the module does not have that mechanism");
    require(mechanism->is_offered(), CKR_MECHANISM_INVALID, "SLH-DSA needs OpenSSL 3.5 or later");
    return *mechanism;
}

const Mechanism& find_mechanism(CK_MECHANISM_TYPE type, Use use) {
    const Mechanism& mechanism = find_mechanism(type);
    if ((mechanism.family->flags & flag_of(use)) == 0)
        throw Error(CKR_MECHANISM_INVALID, std::string(mechanism.name) + " cannot be used for that");
    require((mechanism.flags() & flag_of(use)) != 0, CKR_MECHANISM_INVALID,
            "SLH-DSA needs OpenSSL 3.5 or later to sign");
    return mechanism;
}

} // namespace clhsm::emulator

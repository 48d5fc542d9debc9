// Luna's CKM_ECIES, and CKM_CLHSM_SUCI, which on a curve is one choice of its parameters.
#include "emulator/mechanisms/mechanism.h"
#include "emulator/mechanisms/parameters.h"
#include "emulator/partition/partition.h"
#include "emulator/secrecy/rules.h"
#include "host/lattice/kem_suci.h"
#include "host/operations/suci.h"

namespace clhsm::emulator {
namespace {

using host::EciesScheme;

constexpr std::size_t max_ecies_plaintext = std::size_t{1} << 20;
static_assert(CLHSM_SUCI_MAX_PLAINTEXT == host::max_suci_plaintext);

host::Hash read_hmac(CK_ULONG scheme) {
    switch (scheme) {
    case CKMS_HMAC_SHA1: return host::Hash::sha1;
    case CKMS_HMAC_SHA224: return host::Hash::sha224;
    case CKMS_HMAC_SHA256: return host::Hash::sha256;
    case CKMS_HMAC_SHA384: return host::Hash::sha384;
    case CKMS_HMAC_SHA512: return host::Hash::sha512;
    default: throw Error(CKR_MECHANISM_PARAM_INVALID, "macScheme must be HMAC with SHA-1 or SHA-2");
    }
}

// SEC 1 has an IV of zeros, since each key is used once.
void read_encryption(const GivenMechanism& given, const CK_ECIES_PARAMS_EXT& extended, EciesScheme& scheme) {
    const CK_ULONG kind = extended.eciesParams.encScheme;
    const CK_ULONG bits = extended.eciesParams.ulEncKeyLenInBits;
    require_parameter(kind >= CKES_XOR && kind <= CKES_AES_KWP, "encScheme must be one of the CKES_ values");
    if (kind == CKES_XOR) {
        if (bits % 8 == 0 && bits != 0) scheme.only_size = bits / 8;
        return scheme.cipher.reset();
    }

    constexpr std::array types{CKM_DES3_CBC_PAD, CKM_AES_CBC_PAD, CKM_DES3_CBC,     CKM_AES_CBC,
                               CKM_AES_CTR,      CKM_AES_GCM,     CKM_AES_KEY_WRAP, CKM_AES_KEY_WRAP_KWP};
    const CK_MECHANISM_TYPE type = types.at(kind - CKES_DES3_CBC_PAD);
    const bool is_des = kind == CKES_DES3_CBC_PAD || kind == CKES_DES3_CBC;
    const char* sizes = "the cipher's key has 128 or 192 bits, or 256 for AES";
    require_parameter(bits % 64 == 0, sizes);
    scheme.key_size = whole_bytes(bits, 16, is_des ? 24 : 32, sizes);

    if (extended.ulEncSchemeMechanismParameterLen != 0) {
        scheme.cipher =
            read_cipher(given, type, extended.pEncSchemeMechanismParameter, extended.ulEncSchemeMechanismParameterLen);
        whole_bytes(scheme.cipher->counter_bits, 2, 16, "the counter must have 2 to 16 whole bytes");
        require_parameter(kind != CKES_AES_GCM || !scheme.cipher->iv.empty(), "GCM needs an IV");
    } else if (kind == CKES_AES_GCM) {
        scheme.cipher = {.mode = host::Mode::gcm, .iv = Bytes(12)};
    } else if (kind != CKES_AES_CTR) {
        scheme.cipher = cipher_without_iv(type);
    }
}

EciesScheme read_scheme(const GivenMechanism& given) {
    CK_ECIES_PARAMS_EXT extended{};
    if (given.parameter_size() == sizeof extended) {
        extended = read_structure<CK_ECIES_PARAMS_EXT>(given);
    } else {
        extended.eciesParams = read_structure<CK_ECIES_PARAMS>(given);
    }
    const CK_ECIES_PARAMS& parameters = extended.eciesParams;
    require_parameter(parameters.dhPrimitive == CKDHP_STANDARD || parameters.dhPrimitive == CKDHP_ECDH1,
                      "dhPrimitive must be CKDHP_STANDARD or CKDHP_ECDH1");

    EciesScheme scheme;
    scheme.kdf = read_x963_kdf(parameters.kdf);
    scheme.kdf_info = to_bytes(read_bytes(given, parameters.pSharedData1, parameters.ulSharedDataLen1));
    read_encryption(given, extended, scheme);
    scheme.mac = read_hmac(parameters.macScheme);
    scheme.mac_key_size =
        whole_bytes(parameters.ulMacKeyLenInBits, 10, 128, "the MAC key must have 10 to 128 whole bytes");
    scheme.tag_size = whole_bytes(parameters.ulMacLenInBits, 4, host::digest_size(scheme.mac),
                                  "the MAC must have whole bytes, from 4 to the hash's length");
    scheme.mac_info = to_bytes(read_bytes(given, parameters.pSharedData2, parameters.ulSharedDataLen2));
    scheme.max_plaintext = max_ecies_plaintext;
    return scheme;
}

// Whether these are a SUCI's parameters, given that the item's ephemeral key is the shared data.
bool is_suci(EciesScheme scheme) {
    scheme.kdf_info.reset();
    scheme.max_plaintext = host::max_suci_plaintext;
    return scheme == EciesScheme();
}

bool has_profile(const host::EcKey& key) {
    return key.curve() == host::Curve::x25519 || key.curve() == host::Curve::p256;
}

Task prepare_ecies(const MechanismRequest& request) {
    EciesScheme scheme = read_scheme(request.given);
    // The XOR form's MAC key follows the key stream. Whoever knows a plaintext knows the MAC key of a shorter one.
    if (!scheme.cipher && request.partition.key_policy() == KeyPolicy::open) {
        scheme.only_size.reset();
    } else {
        require_parameter(scheme.cipher || scheme.only_size,
                          "with CKES_XOR, ulEncKeyLenInBits must give the one length that the data may have");
    }
    // Guessing a short MAC would give the KDF's output, which may be a derived key.
    if (request.use == Use::decrypt && scheme.tag_size < EciesScheme().tag_size)
        require_none_of(Duty::deriving, request.partition, *request.key);
    auto key = request.key->ec_key();
    require(!host::facts_of(key->curve()).has_cofactor, CKR_KEY_TYPE_INCONSISTENT, "ECIES takes no binary curve");
    Task task;
    if (request.use == Use::encrypt) {
        task.operation = std::make_unique<host::EciesEncrypt>(std::move(key), scheme);
        return task;
    }
    task.operation = std::make_unique<host::EciesDecrypt>(key, scheme);
    task.bad_point = CKR_ENCRYPTED_DATA_INVALID;
    if (!has_profile(*key)) return task;
    task.paced_as = key->curve();
    if (is_suci(scheme)) {
        task.shortcut_applies = [curve = key->curve(), info = scheme.kdf_info](ByteView item) {
            const std::size_t point_size = host::encoded_point_size(curve, item).value_or(0);
            return point_size <= item.size() &&
                   item.size() - point_size <= host::max_suci_plaintext + EciesScheme().tag_size &&
                   compress_point(item.first(point_size)) == info;
        };
        task.shortcut = std::make_unique<host::SuciDecrypt>(std::move(key));
    }
    return task;
}

Task prepare_kem_suci(Use use, host::PostQuantumKey::Pointer key) {
    require(has_suci_scheme(key->set()), CKR_KEY_TYPE_INCONSISTENT, "a SUCI's ML-KEM key is of ML-KEM-1024");
    if (use == Use::decrypt)
        return {.operation = std::make_unique<host::KemSuciDecrypt>(std::move(key)),
                .bad_point = CKR_ECC_POINT_INVALID};
    return {std::make_unique<host::KemSuciEncrypt>(std::move(key)), {{CLHSM_COLUMN_DATA}, TaskInput::drawn()}};
}

Task prepare_suci(const MechanismRequest& request) {
    require_no_parameters(request.given);
    if (auto post_quantum = request.key->post_quantum_key())
        return prepare_kem_suci(request.use, std::move(post_quantum));
    auto key = request.key->ec_key();
    require(has_profile(*key), CKR_KEY_TYPE_INCONSISTENT, "a SUCI's key is on X25519 or P-256");
    Task task;
    if (request.use == Use::encrypt) {
        task.operation = std::make_unique<host::EciesEncrypt>(std::move(key), EciesScheme());
    } else {
        task.paced_as = key->curve();
        task.operation = std::make_unique<host::SuciDecrypt>(std::move(key));
        task.bad_point = CKR_ECC_POINT_INVALID;
    }
    return task;
}

constexpr CK_FLAGS ecies_flags = CKF_ENCRYPT | CKF_DECRYPT | on_weierstrass_curves | CKF_EC_CURVENAME;

} // namespace

constexpr Family families::ecies{ecies_flags, {CKK_EC, CKK_EC_MONTGOMERY}, 160, 521, prepare_ecies};
constexpr Family families::suci{ecies_flags, {CKK_EC, CKK_EC_MONTGOMERY}, 255, 256, prepare_suci};

} // namespace clhsm::emulator

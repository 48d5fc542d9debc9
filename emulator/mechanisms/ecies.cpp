// Luna's CKM_ECIES, and CKM_CLHSM_SUCI, which is one choice of its parameters.
#include "emulator/mechanisms/mechanism.h"
#include "emulator/mechanisms/parameters.h"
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

std::size_t whole_bytes(CK_ULONG bits, std::size_t least, std::size_t most, const char* reason) {
    require_parameter(bits % 8 == 0 && bits / 8 >= least && bits / 8 <= most, reason);
    return bits / 8;
}

EciesScheme read_scheme(const CK_MECHANISM& given) {
    CK_ECIES_PARAMS_EXT extended{};
    if (given.ulParameterLen == sizeof extended) {
        extended = read_structure<CK_ECIES_PARAMS_EXT>(given.pParameter, given.ulParameterLen);
    } else {
        extended.eciesParams = read_structure<CK_ECIES_PARAMS>(given.pParameter, given.ulParameterLen);
    }
    const CK_ECIES_PARAMS& parameters = extended.eciesParams;
    require_parameter(parameters.dhPrimitive == CKDHP_STANDARD || parameters.dhPrimitive == CKDHP_ECDH1,
                      "dhPrimitive must be CKDHP_STANDARD or CKDHP_ECDH1");
    require_parameter(parameters.encScheme == CKES_AES_CTR, "encScheme must be CKES_AES_CTR");
    require_parameter(parameters.ulEncKeyLenInBits % 64 == 0, "an AES key has 128, 192 or 256 bits");

    EciesScheme scheme;
    scheme.kdf = read_x963_kdf(parameters.kdf);
    scheme.kdf_info = to_bytes(read_bytes(parameters.pSharedData1, parameters.ulSharedDataLen1));
    scheme.key_size = whole_bytes(parameters.ulEncKeyLenInBits, 16, 32, "an AES key has 128, 192 or 256 bits");
    scheme.mac = read_hmac(parameters.macScheme);
    scheme.mac_key_size =
        whole_bytes(parameters.ulMacKeyLenInBits, 10, 128, "the MAC key must have 10 to 128 whole bytes");
    scheme.tag_size = whole_bytes(parameters.ulMacLenInBits, 4, host::digest_size(scheme.mac),
                                  "the MAC must have whole bytes, from 4 to the hash's length");
    scheme.mac_info = to_bytes(read_bytes(parameters.pSharedData2, parameters.ulSharedDataLen2));
    scheme.max_plaintext = max_ecies_plaintext;

    if (extended.ulEncSchemeMechanismParameterLen != 0) {
        const auto counter = read_structure<CK_AES_CTR_PARAMS>(extended.pEncSchemeMechanismParameter,
                                                               extended.ulEncSchemeMechanismParameterLen);
        scheme.counter_size = whole_bytes(counter.ulCounterBits, 2, 16, "the counter must have 2 to 16 whole bytes");
        scheme.first_counter = to_bytes(counter.cb);
    }
    return scheme;
}

// Whether these are a SUCI's parameters, given that the item's ephemeral key is the shared data.
bool is_suci(EciesScheme scheme) {
    scheme.kdf_info.reset();
    scheme.max_plaintext = host::max_suci_plaintext;
    return scheme == EciesScheme();
}

} // namespace

Task prepare_ecies(Use use, const CK_MECHANISM& given, KeyPointer key) {
    const EciesScheme scheme = read_scheme(given);
    Task task;
    if (use == Use::encrypt) {
        task.operation = std::make_unique<host::EciesEncrypt>(std::move(key), scheme);
        return task;
    }
    task.operation = std::make_unique<host::EciesDecrypt>(key, scheme);
    task.bad_point = CKR_ENCRYPTED_DATA_INVALID;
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

Task prepare_suci(Use use, const CK_MECHANISM& given, KeyPointer key) {
    require_no_parameters(given);
    Task task;
    if (use == Use::encrypt) {
        task.operation = std::make_unique<host::EciesEncrypt>(std::move(key), EciesScheme());
    } else {
        task.operation = std::make_unique<host::SuciDecrypt>(std::move(key));
        task.bad_point = CKR_ECC_POINT_INVALID;
    }
    return task;
}

} // namespace clhsm::emulator

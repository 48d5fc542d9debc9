// CKM_CLHSM_REWRAP.
#include "host/operations/rewrapping.h"

#include "emulator/mechanisms/key_checks.h"
#include "emulator/mechanisms/parameters.h"
#include "emulator/secrecy/rules.h"

namespace clhsm::emulator {
namespace {

host::Rewrap::Source read_source(const MechanismRequest& request) {
    const auto parameters = read_structure<CLHSM_REWRAP_PARAMS>(request.given);
    const CK_MECHANISM_TYPE type = without_alias(parameters.mechanism);
    const bool is_des = type == CKM_DES3_ECB || type == CKM_DES3_CBC;
    const bool is_wrapping = type == CKM_AES_KEY_WRAP || type == CKM_AES_KEY_WRAP_KWP;
    require_parameter(is_des || is_wrapping || type == CKM_AES_ECB || type == CKM_AES_CBC,
                      "a key arrives under ECB or CBC of AES or DES3, or under AES-KW or AES-KWP");
    const ObjectPointer source = secondary_key(request, parameters.hSourceKey);
    const Attributes& key = source->attributes();
    const CK_KEY_TYPE key_type = key.number(CKA_KEY_TYPE);
    require(is_des ? key_type == CKK_DES2 || key_type == CKK_DES3 : key_type == CKK_AES, CKR_KEY_TYPE_INCONSISTENT,
            "the source key is not of the type that its mechanism takes");
    admit_rewrapping(request, *source, type);

    host::CipherScheme scheme = cipher_without_iv(type);
    if (scheme.mode == host::Mode::cbc)
        scheme.iv = to_bytes(ByteView(parameters.iv).first(block_size_of(scheme.cipher)));
    return {scheme, to_secret(key.bytes(CKA_VALUE))};
}

Task prepare(const MechanismRequest& request) {
    std::optional<host::Rewrap::Source> source;
    if (request.given.parameter_size() != 0) source = read_source(request);
    admit_storage_key(request);
    return {std::make_unique<host::Rewrap>(to_secret(request.secret()), std::move(source))};
}

} // namespace

constexpr Family families::rewrapping{CKF_ENCRYPT, only(CKK_AES), 16, 32, prepare};

} // namespace clhsm::emulator

#include "host/operations/rsa.h"

#include "emulator/mechanisms/mechanism.h"
#include "emulator/mechanisms/parameters.h"
#include "emulator/objects/keys.h"

namespace clhsm::emulator {
namespace {

using host::RsaAction;
using host::RsaPadding;

RsaAction action_for(Use use) {
    if (use == Use::encrypt || use == Use::wrap) return RsaAction::encrypt;
    if (use == Use::decrypt || use == Use::unwrap) return RsaAction::decrypt;
    if (use == Use::sign || use == Use::sign_recover) return RsaAction::sign;
    return use == Use::verify ? RsaAction::verify : RsaAction::recover;
}

template <RsaPadding padding>
Task prepare(const MechanismRequest& request) {
    host::RsaScheme scheme{action_for(request.use), padding, request.mechanism.hash};
    if (padding == RsaPadding::pss) {
        const auto parameters = read_structure<CK_RSA_PKCS_PSS_PARAMS>(request.given);
        const host::Hash hash = read_hash(parameters.hashAlg);
        require_parameter(scheme.hash.value_or(hash) == hash, "hashAlg must be the mechanism's own hash");
        scheme.hash = hash;
        scheme.mask_hash = read_mask_function(parameters.mgf);
        scheme.salt_size = parameters.sLen;
    } else if (padding == RsaPadding::oaep) {
        const auto parameters = read_structure<CK_RSA_PKCS_OAEP_PARAMS>(request.given);
        scheme.hash = read_hash(parameters.hashAlg);
        scheme.mask_hash = read_mask_function(parameters.mgf);
        scheme.label = to_bytes(read_bytes(request.given, parameters.pSourceData, parameters.ulSourceDataLen));
        // Some clients leave the source at 0 when there is no label.
        require_parameter(parameters.source == CKZ_DATA_SPECIFIED || (parameters.source == 0 && scheme.label.empty()),
                          "the label's source must be CKZ_DATA_SPECIFIED");
    } else {
        require_no_parameters(request.given);
    }

    auto operation = std::make_unique<host::RsaOperation>(request.key->key(), std::move(scheme));
    require(operation->fits_key(), padding == RsaPadding::pss ? CKR_MECHANISM_PARAM_INVALID : CKR_KEY_SIZE_RANGE,
            "the key is too short for that hash or salt");
    Task task{.operation = std::move(operation), .prehash = request.mechanism.hash};
    if (request.use == Use::verify) task.inputs = data_and_signature();
    return task;
}

constexpr CK_FLAGS does_all = signs | encrypts_and_wraps | CKF_SIGN_RECOVER | CKF_VERIFY_RECOVER;

template <RsaPadding padding>
constexpr Family family(CK_FLAGS flags) {
    return {flags, only(CKK_RSA), min_modulus_bits, max_modulus_bits, prepare<padding>};
}

} // namespace

// With no padding, an unwrapped key's length would be anyone's guess.
constexpr Family families::rsa_raw = family<RsaPadding::none>(does_all & ~(CKF_WRAP | CKF_UNWRAP));
constexpr Family families::rsa_pkcs1 = family<RsaPadding::pkcs1>(does_all);
constexpr Family families::rsa_pkcs1_signature = family<RsaPadding::pkcs1>(signs);
constexpr Family families::rsa_pss = family<RsaPadding::pss>(signs);
constexpr Family families::rsa_oaep = family<RsaPadding::oaep>(encrypts_and_wraps);

} // namespace clhsm::emulator

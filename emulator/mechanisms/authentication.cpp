// Authentication vectors: Luna's mechanisms for Milenage and TUAK, and those of clhsm/aka.h.
#include "host/operations/authentication.h"

#include "emulator/mechanisms/key_checks.h"
#include "emulator/mechanisms/parameters.h"
#include "emulator/objects/rules.h"
#include "emulator/partition/partition.h"
#include "emulator/secrecy/rules.h"

namespace clhsm::emulator {
namespace {

using host::AkaAlgorithm;

constexpr CK_ULONG shared_flags = LUNA_5G_OPC | LUNA_5G_ENCRYPTED_OP | LUNA_5G_OP_OBJECT | LUNA_5G_USER_DEFINED_RC;

void check_lengths(const host::AkaScheme& scheme) {
    const auto all_are = [&](const auto& fits) {
        return fits(scheme.res_size, 4U) && fits(scheme.mac_size, 8U) && fits(scheme.ck_size, 16U) &&
               fits(scheme.ik_size, 16U);
    };
    const auto is_within = [](std::size_t size, std::size_t least) { return size >= least && size <= 32; };
    if (scheme.algorithm == AkaAlgorithm::milenage) {
        require_parameter(scheme.res_size == 8 && scheme.mac_size == 8 && scheme.ck_size == 16 && scheme.ik_size == 16,
                          "Milenage's RES and MAC have 8 bytes, and CK and IK 16");
    } else if (scheme.algorithm == AkaAlgorithm::tuak) {
        require_parameter(scheme.tuak_iterations >= 1 && scheme.tuak_iterations <= 255,
                          "TUAK takes 1 to 255 iterations");
        require_parameter(all_are([&](std::size_t size, std::size_t least) {
                              return is_within(size, least) && std::has_single_bit(size);
                          }),
                          "TUAK's RES has 4, 8, 16 or 32 bytes, its MAC 8, 16 or 32, and CK and IK 16 or 32");
    } else {
        require_parameter(all_are(is_within),
                          "MILENAGE-256's RES has 4 to 32 bytes, its MAC 8 to 32, and CK and IK 16 to 32");
    }
}

// Takes what is clhsm's own, and returns the rest in Milenage's structure.
CK_MILENAGE_SIGN_PARAMS read_own(const MechanismRequest& request, host::AkaScheme& scheme) {
    const auto own = read_structure<CLHSM_AKA_PARAMS>(request.given);
    require_parameter(own.algorithm <= CLHSM_AKA_MILENAGE_256, "the algorithm must be a CLHSM_AKA_ value");
    if (own.algorithm == CLHSM_AKA_TUAK) scheme.algorithm = AkaAlgorithm::tuak;
    scheme.tuak_iterations = std::max(own.ulIterations, 1UL);
    require_parameter(own.algorithm == CLHSM_AKA_TUAK || own.ulIterations <= 1, "only TUAK has iterations");
    for (const auto& [size, given] : {std::pair(&scheme.res_size, own.ulResLen),
                                      {&scheme.mac_size, own.ulMacALen},
                                      {&scheme.ck_size, own.ulCkLen},
                                      {&scheme.ik_size, own.ulIkLen}}) {
        if (given != 0) *size = given;
    }
    if (own.algorithm == CLHSM_AKA_MILENAGE_256) {
        scheme.algorithm = AkaAlgorithm::milenage_256;
        scheme.milenage_constants = host::standard_milenage_256_constants();
        scheme.masks_by_mac = (own.subscriber.ulMilenageFlags & CLHSM_AKA_F5_STAR_STAR) != 0;
    }
    if (scheme.result == host::AkaResult::sqn) return own.subscriber;

    constexpr std::array kinds{VectorKind::five_g, VectorKind::eap_aka_prime, VectorKind::eps, VectorKind::umts};
    scheme.kind = kinds.at(request.mechanism.type - CKM_CLHSM_5G_AKA);
    if (scheme.kind == VectorKind::umts) return own.subscriber;
    scheme.network = to_bytes(read_bytes(request.given, own.pNetwork, own.ulNetworkLen));
    require_parameter(scheme.kind != VectorKind::eps || own.ulNetworkLen == 3, "EPS takes a PLMN id of 3 bytes");
    require_parameter(own.ulNetworkLen >= 1 && own.ulNetworkLen <= longest_network_name,
                      "a network's name has 1 to 255 bytes");
    return own.subscriber;
}

// Takes what is TUAK's own, and returns the rest in Milenage's structure.
CK_MILENAGE_SIGN_PARAMS read_tuak(const GivenMechanism& given, host::AkaScheme& scheme) {
    const auto tuak = read_structure<CK_TUAK_SIGN_PARAMS>(given);
    scheme.algorithm = AkaAlgorithm::tuak;
    scheme.tuak_iterations = tuak.ulIterations;
    scheme.res_size = tuak.ulResLen;
    scheme.mac_size = tuak.ulMacALen;
    scheme.ck_size = tuak.ulCkLen;
    scheme.ik_size = tuak.ulIkLen;
    CK_MILENAGE_SIGN_PARAMS rest{tuak.ulTuakFlags,
                                 tuak.ulEncKiLen,
                                 tuak.pEncKi,
                                 tuak.ulEncTOPcLen,
                                 tuak.pEncTOPc,
                                 tuak.hSecondaryKey,
                                 CK_INVALID_HANDLE,
                                 {},
                                 {}};
    std::copy_n(tuak.sqn, sizeof rest.sqn, rest.sqn);
    std::copy_n(tuak.amf, sizeof rest.amf, rest.amf);
    return rest;
}

// Empty if the parameters leave it to a batch's items.
Secret read_operator_key(const MechanismRequest& request, const CK_MILENAGE_SIGN_PARAMS& parameters,
                         const host::AkaScheme& scheme) {
    const std::size_t size = scheme.operator_key_size();
    if ((parameters.ulMilenageFlags & LUNA_5G_OP_OBJECT) != 0)
        return to_secret(secondary_secret(request, parameters.hSecondaryKey, size)->attributes().bytes(CKA_VALUE));
    const ByteView given = read_bytes(request.given, parameters.pEncOPc, parameters.ulEncOPcLen);
    if (!scheme.items_are_wrapped || given.empty()) {
        require_parameter(given.empty() || given.size() == size, "Milenage's OP has 16 bytes, and the others' 32");
        return to_secret(given);
    }
    host::Blocks storage(host::BlockCipher::aes, host::Mode::ecb, host::Direction::decrypt, scheme.storage_key);
    std::optional<Secret> unwrapped = host::unwrap_exactly(storage, given, size);
    if (!unwrapped) throw Error(CKR_WRAPPED_KEY_INVALID, "the operator key is not wrapped under this storage key");
    return std::move(*unwrapped);
}

// Whoever knows both a Ki and its OPc can work the constants out from one result, and callers may bring a Ki of their
// own. So constants that are secret run only with an OP that no caller can have chosen. Returns whether they are.
bool read_constants(const MechanismRequest& request, const CK_MILENAGE_SIGN_PARAMS& parameters,
                    host::AkaScheme& scheme) {
    require_parameter(scheme.algorithm != AkaAlgorithm::tuak, "TUAK has no r and c");
    const ObjectPointer constants = secondary_secret(request, parameters.hRCKey, scheme.milenage_constants.size());
    const Secret standard =
        std::exchange(scheme.milenage_constants, to_secret(constants->attributes().bytes(CKA_VALUE)));
    if (is_readable(constants->attributes()) || host::same_secrets(scheme.milenage_constants, standard) ||
        request.partition.key_policy() == KeyPolicy::open)
        return false;
    const ObjectPointer op = (parameters.ulMilenageFlags & LUNA_5G_OP_OBJECT) != 0
                                 ? secondary_secret(request, parameters.hSecondaryKey, scheme.operator_key_size())
                                 : nullptr;
    require(op && op->attributes().flag(CKA_TRUSTED) && !is_readable(op->attributes()), CKR_KEY_FUNCTION_NOT_PERMITTED,
            "constants that cannot be read need LUNA_5G_OP_OBJECT, with an OP that the security officer trusts");
    return true;
}

Task prepare(const MechanismRequest& request) {
    const CK_MECHANISM_TYPE type = request.mechanism.type;
    host::AkaScheme scheme;
    if (type == CKM_MILENAGE_AUTS || type == CKM_TUAK_AUTS) scheme.result = host::AkaResult::auts;
    if (type == CKM_MILENAGE_RESYNC || type == CKM_TUAK_RESYNC || type == CKM_CLHSM_AKA_RESYNC)
        scheme.result = host::AkaResult::sqn;
    const bool is_own = type >= CKM_CLHSM_5G_AKA;
    const auto parameters = is_own             ? read_own(request, scheme)
                            : type >= CKM_TUAK ? read_tuak(request.given, scheme)
                                               : read_structure<CK_MILENAGE_SIGN_PARAMS>(request.given);
    check_lengths(scheme);

    const CK_ULONG flags = parameters.ulMilenageFlags;
    const CK_ULONG known_flags =
        shared_flags | (is_own ? 0 : LUNA_5G_USE_TLV) | (scheme.masks_by_mac ? CLHSM_AKA_F5_STAR_STAR : 0);
    require_parameter((flags & ~known_flags) == 0, "one of the flags is unknown, or is not for this mechanism");
    scheme.storage_key = to_secret(request.secret());
    scheme.is_derived = (flags & LUNA_5G_OPC) != 0;
    scheme.items_are_wrapped = (flags & LUNA_5G_ENCRYPTED_OP) != 0;
    scheme.is_tagged = (flags & LUNA_5G_USE_TLV) != 0;
    scheme.operator_key = read_operator_key(request, parameters, scheme);
    std::copy_n(parameters.amf, scheme.amf.size(), scheme.amf.begin());
    const bool has_secret_constants =
        (flags & LUNA_5G_USER_DEFINED_RC) != 0 && read_constants(request, parameters, scheme);
    admit_storage_key(request);

    Task task;
    task.inputs = {
        has_secret_constants ? TaskInput::fixed({}) : TaskInput{CLHSM_COLUMN_OPERATOR_KEY, Secret()},
        {CLHSM_COLUMN_WRAPPED_KEY, to_secret(read_bytes(request.given, parameters.pEncKi, parameters.ulEncKiLen))},
        {CLHSM_COLUMN_SEQUENCE, to_secret(parameters.sqn)},
        {CLHSM_COLUMN_DATA}};
    task.operation = std::make_unique<host::Authenticate>(std::move(scheme));
    return task;
}

} // namespace

constexpr Family families::authentication{CKF_SIGN, only(CKK_AES), 16, 32, prepare};

} // namespace clhsm::emulator

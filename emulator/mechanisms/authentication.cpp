// Luna's Milenage and TUAK mechanisms.
#include "host/operations/authentication.h"

#include "emulator/mechanisms/key_checks.h"
#include "emulator/mechanisms/parameters.h"
#include "emulator/objects/rules.h"
#include "emulator/partition/partition.h"
#include "support/text.h"

namespace clhsm::emulator {
namespace {

constexpr CK_ULONG known_flags =
    LUNA_5G_OPC | LUNA_5G_ENCRYPTED_OP | LUNA_5G_OP_OBJECT | LUNA_5G_USE_TLV | LUNA_5G_USER_DEFINED_RC;

std::size_t one_of(CK_ULONG size, std::initializer_list<CK_ULONG> sizes) {
    require_parameter(std::find(sizes.begin(), sizes.end(), size) != sizes.end(),
                      "TUAK's RES has 4, 8, 16 or 32 bytes, its MAC 8, 16 or 32, and CK and IK 16 or 32");
    return size;
}

// Takes what is TUAK's own, and returns the rest in Milenage's structure.
CK_MILENAGE_SIGN_PARAMS read_tuak(const GivenMechanism& given, host::AkaScheme& scheme) {
    const auto tuak = read_structure<CK_TUAK_SIGN_PARAMS>(given);
    require_parameter(tuak.ulIterations >= 1 && tuak.ulIterations <= 255, "TUAK takes 1 to 255 iterations");
    require_parameter((tuak.ulTuakFlags & LUNA_5G_USER_DEFINED_RC) == 0, "TUAK has no r and c");
    scheme.tuak_iterations = tuak.ulIterations;
    scheme.res_size = one_of(tuak.ulResLen, {4, 8, 16, 32});
    scheme.mac_size = one_of(tuak.ulMacALen, {8, 16, 32});
    scheme.ck_size = one_of(tuak.ulCkLen, {16, 32});
    scheme.ik_size = one_of(tuak.ulIkLen, {16, 32});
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
        require_parameter(given.empty() || given.size() == size, "OP has 16 bytes, and TOP has 32");
        return to_secret(given);
    }
    host::Blocks storage(host::BlockCipher::aes, host::Mode::ecb, host::Direction::decrypt, scheme.storage_key);
    std::optional<Secret> unwrapped = host::unwrap_exactly(storage, given, size);
    if (!unwrapped) throw Error(CKR_WRAPPED_KEY_INVALID, "the operator key is not wrapped under this storage key");
    return std::move(*unwrapped);
}

// TS 35.206 section 4.1.
bool are_standard_constants(ByteView constants) {
    Bytes standard(host::milenage_constants_size);
    for (std::size_t i = 1; i < 5; i++) standard[16 * i + 15] = static_cast<std::uint8_t>(1U << (i - 1));
    std::ranges::copy(hex("4000204060"), standard.end() - 5);
    return host::same_secrets(constants, standard);
}

// Whoever knows both a Ki and its OPc can work the constants out from one result, and callers may bring a Ki of their
// own. So constants that are secret run only with an OP that no caller can have chosen. Returns whether they are.
bool read_constants(const MechanismRequest& request, const CK_MILENAGE_SIGN_PARAMS& parameters,
                    host::AkaScheme& scheme) {
    const ObjectPointer constants = secondary_secret(request, parameters.hRCKey, host::milenage_constants_size);
    scheme.milenage_constants = to_secret(constants->attributes().bytes(CKA_VALUE));
    if (is_readable(constants->attributes()) || are_standard_constants(scheme.milenage_constants) ||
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
    if (type == CKM_MILENAGE_RESYNC || type == CKM_TUAK_RESYNC) scheme.result = host::AkaResult::sqn;
    const auto parameters =
        type >= CKM_TUAK ? read_tuak(request.given, scheme) : read_structure<CK_MILENAGE_SIGN_PARAMS>(request.given);

    const CK_ULONG flags = parameters.ulMilenageFlags;
    require_parameter((flags & ~known_flags) == 0, "the flags must be LUNA_5G_ values");
    scheme.storage_key = to_secret(request.secret());
    scheme.is_derived = (flags & LUNA_5G_OPC) != 0;
    scheme.items_are_wrapped = (flags & LUNA_5G_ENCRYPTED_OP) != 0;
    scheme.is_tagged = (flags & LUNA_5G_USE_TLV) != 0;
    scheme.operator_key = read_operator_key(request, parameters, scheme);
    std::copy_n(parameters.amf, scheme.amf.size(), scheme.amf.begin());
    const bool has_secret_constants =
        (flags & LUNA_5G_USER_DEFINED_RC) != 0 && read_constants(request, parameters, scheme);
    require(!is_readable(request.key->attributes()) || request.partition.key_policy() == KeyPolicy::open,
            CKR_KEY_FUNCTION_NOT_PERMITTED,
            "a storage key that can be read gives every Ki away; set its CKA_SENSITIVE");
    request.partition.duties().bind(*request.key, Duty::storage);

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

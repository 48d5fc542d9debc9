// The CA_ extensions of a Luna that the module has.
#include "pkcs11/embedded/functions.h"

namespace clhsm::pkcs11::embedded {

CK_RV CA_GetFirmwareVersion(const Context& context, CK_SLOT_ID slot, CK_ULONG* major_version, CK_ULONG* minor_version,
                            CK_ULONG* patch_version) {
    context.hsm.partition(slot);
    std::tie(required(major_version), required(minor_version), required(patch_version)) =
        std::tuple(firmware[0], firmware[1], firmware[2]);
    return CKR_OK;
}

// A partition is a group of one.
CK_RV CA_GetHAState(const Context& context, CK_SLOT_ID slot, CK_HA_STATUS* output) {
    const std::optional<emulator::PartitionRecord> record = context.hsm.partition(slot).summary().record;
    CK_HA_STATUS& state = required(output);
    if (!record) throw Error(CKR_TOKEN_NOT_PRESENT, "the token is not initialised");
    state = {};
    const std::size_t size = std::min(record->serial.size(), sizeof state.groupSerial - 1);
    std::copy_n(record->serial.begin(), size, state.groupSerial);
    std::copy_n(record->serial.begin(), size, state.memberList[0].memberSerial);
    state.listSize = 1;
    return CKR_OK;
}

CK_RV CA_InitRolePIN(const Context& context, CK_SESSION_HANDLE handle, CK_USER_TYPE role, CK_CHAR* pin,
                     CK_ULONG pin_size) {
    const auto session = context.hsm.session(handle);
    session->partition().set_pin(session->caller(), role, array_of(pin, pin_size));
    return CKR_OK;
}

} // namespace clhsm::pkcs11::embedded

// The CA_ extensions of a Luna that the module has.
#include "pkcs11/entry.h"

namespace clhsm::pkcs11::embedded {

CK_RV CA_GetFirmwareVersion(CK_SLOT_ID slot, CK_ULONG* major_version, CK_ULONG* minor_version,
                            CK_ULONG* patch_version) {
    return with_hsm([&](Hsm& hsm) {
        hsm.partition(slot);
        std::tie(required(major_version), required(minor_version), required(patch_version)) =
            std::tuple(firmware[0], firmware[1], firmware[2]);
    });
}

// A partition is a group of one.
CK_RV CA_GetHAState(CK_SLOT_ID slot, CK_HA_STATUS* output) {
    return with_hsm([&](Hsm& hsm) {
        const std::optional<emulator::PartitionRecord> record = hsm.partition(slot).summary().record;
        CK_HA_STATUS& state = required(output);
        if (!record) throw Error(CKR_TOKEN_NOT_PRESENT, "the token is not initialised");
        state = {};
        const std::size_t size = std::min(record->serial.size(), sizeof state.groupSerial - 1);
        std::copy_n(record->serial.begin(), size, state.groupSerial);
        std::copy_n(record->serial.begin(), size, state.memberList[0].memberSerial);
        state.listSize = 1;
    });
}

CK_RV CA_InitRolePIN(CK_SESSION_HANDLE handle, CK_USER_TYPE role, CK_CHAR* pin, CK_ULONG pin_size) {
    return with_session(handle, [&](Hsm& /*hsm*/, Session& session) {
        session.partition().set_pin(session.caller(), role, array_of(pin, pin_size));
    });
}

} // namespace clhsm::pkcs11::embedded

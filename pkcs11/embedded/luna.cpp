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

CK_RV CA_GetTime(const Context& context, CK_SESSION_HANDLE handle, CK_ULONG* seconds) {
    context.hsm.session(handle);
    required(seconds) = static_cast<CK_ULONG>(std::time(nullptr));
    return CKR_OK;
}

CK_RV CA_DestroyMultipleObjects(const Context& context, CK_SESSION_HANDLE handle, CK_ULONG count,
                                CK_OBJECT_HANDLE* objects, CK_ULONG* destroyed) {
    const auto session = context.hsm.session(handle);
    required(destroyed) = 0;
    session->partition().objects().destroy(session->caller(), listed_objects(objects, count));
    *destroyed = count;
    return CKR_OK;
}

CK_RV extract_objects(const Context& context, CK_SESSION_HANDLE handle, std::span<const CK_OBJECT_HANDLE> objects,
                      const emulator::BlobPasswords& passwords, CK_BYTE* blob, CK_ULONG* blob_size) {
    const auto session = context.hsm.session(handle);
    const ByteSpan room = output_room(blob, blob_size);
    *blob_size = emulator::extract_objects(*session, objects, passwords, room);
    return blob != nullptr && *blob_size > room.size() ? CKR_BUFFER_TOO_SMALL : CKR_OK;
}

CK_RV insert_objects(const Context& context, CK_SESSION_HANDLE handle, ByteView blob,
                     std::span<const ByteView> passwords, CK_OBJECT_HANDLE* objects, CK_ULONG* count) {
    const auto session = context.hsm.session(handle);
    const CK_ULONG& offered = required(count);
    const std::span room = array_of(objects, objects != nullptr ? offered : 0);
    *count = emulator::insert_objects(*session, blob, passwords, room);
    return objects != nullptr && *count > room.size() ? CKR_BUFFER_TOO_SMALL : CKR_OK;
}

} // namespace clhsm::pkcs11::embedded

// Sessions, login and random numbers.
#include "pkcs11/entry.h"

namespace clhsm::pkcs11::embedded {

CK_RV C_OpenSession(CK_SLOT_ID slot, CK_FLAGS flags, void* /*application*/, CK_NOTIFY /*notify*/,
                    CK_SESSION_HANDLE* output) {
    return with_hsm([&](Hsm& hsm) {
        CK_SESSION_HANDLE& handle = required(output);
        emulator::require((flags & CKF_SERIAL_SESSION) != 0, CKR_SESSION_PARALLEL_NOT_SUPPORTED,
                          "CKF_SERIAL_SESSION must be set");
        handle = hsm.open_session(slot, (flags & CKF_RW_SESSION) != 0, (flags & CKF_ASYNC_SESSION) != 0);
    });
}

CK_RV C_CloseSession(CK_SESSION_HANDLE handle) {
    return with_hsm([&](Hsm& hsm) { hsm.close_session(handle); });
}

CK_RV C_CloseAllSessions(CK_SLOT_ID slot) {
    return with_hsm([&](Hsm& hsm) { hsm.close_sessions(slot); });
}

CK_RV C_GetSessionInfo(CK_SESSION_HANDLE handle, CK_SESSION_INFO* info) {
    return with_session(handle, [&](Hsm& /*hsm*/, Session& session) {
        required(info) = {session.partition().slot(), session.state(),
                          CKF_SERIAL_SESSION | (session.caller().can_write ? CKF_RW_SESSION : 0) |
                              (session.is_asynchronous() ? CKF_ASYNC_SESSION : 0),
                          0};
    });
}

CK_RV C_SessionCancel(CK_SESSION_HANDLE handle, CK_FLAGS flags) {
    return with_session(handle, [&](Hsm& /*hsm*/, Session& session) { session.cancel(flags); });
}

CK_RV C_Login(CK_SESSION_HANDLE handle, CK_USER_TYPE role, CK_UTF8CHAR* pin, CK_ULONG pin_size) {
    return with_session(handle, [&](Hsm& /*hsm*/, Session& session) {
        if (role == CKU_CONTEXT_SPECIFIC) return session.confirm_login(array_of(pin, pin_size));
        session.partition().login(role, array_of(pin, pin_size));
    });
}

CK_RV C_Logout(CK_SESSION_HANDLE handle) {
    return with_session(handle, [&](Hsm& hsm, Session& session) { hsm.logout(session.partition()); });
}

CK_RV C_SeedRandom(CK_SESSION_HANDLE handle, CK_BYTE* seed, CK_ULONG size) {
    return with_session(handle, [&](Hsm& /*hsm*/, Session& /*session*/) { host::stir_random(read_seed(seed, size)); });
}

CK_RV C_GenerateRandom(CK_SESSION_HANDLE handle, CK_BYTE* output, CK_ULONG size) {
    return with_session(handle, [&](Hsm& /*hsm*/, Session& /*session*/) { host::fill_random(array_of(output, size)); });
}

} // namespace clhsm::pkcs11::embedded

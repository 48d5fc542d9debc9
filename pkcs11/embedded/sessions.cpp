// Sessions, login and random numbers.
#include "pkcs11/embedded/functions.h"

namespace clhsm::pkcs11::embedded {

CK_RV C_OpenSession(const Context& context, CK_SLOT_ID slot, CK_FLAGS flags, void* /*application*/,
                    CK_NOTIFY /*notify*/, CK_SESSION_HANDLE* output) {
    CK_SESSION_HANDLE& handle = required(output);
    emulator::require((flags & CKF_SERIAL_SESSION) != 0, CKR_SESSION_PARALLEL_NOT_SUPPORTED,
                      "CKF_SERIAL_SESSION must be set");
    handle = context.hsm.open_session(slot, (flags & CKF_RW_SESSION) != 0, (flags & CKF_ASYNC_SESSION) != 0);
    return CKR_OK;
}

CK_RV C_CloseSession(const Context& context, CK_SESSION_HANDLE handle) {
    context.hsm.close_session(handle);
    return CKR_OK;
}

CK_RV C_CloseAllSessions(const Context& context, CK_SLOT_ID slot) {
    context.hsm.close_sessions(slot);
    return CKR_OK;
}

CK_RV C_GetSessionInfo(const Context& context, CK_SESSION_HANDLE handle, CK_SESSION_INFO* info) {
    const auto session = context.hsm.session(handle);
    required(info) = {session->partition().slot(), session->state(),
                      CKF_SERIAL_SESSION | (session->caller().can_write ? CKF_RW_SESSION : 0) |
                          (session->is_asynchronous() ? CKF_ASYNC_SESSION : 0),
                      0};
    return CKR_OK;
}

CK_RV C_SessionCancel(const Context& context, CK_SESSION_HANDLE handle, CK_FLAGS flags) {
    const auto session = context.hsm.session(handle);
    session->operations().cancel(flags);
    return CKR_OK;
}

CK_RV C_Login(const Context& context, CK_SESSION_HANDLE handle, CK_USER_TYPE role, CK_UTF8CHAR* pin,
              CK_ULONG pin_size) {
    const auto session = context.hsm.session(handle);
    if (role == CKU_CONTEXT_SPECIFIC) {
        session->confirm_login(array_of(pin, pin_size));
    } else {
        session->partition().login(role, array_of(pin, pin_size), context.dialect);
    }
    return CKR_OK;
}

CK_RV C_Logout(const Context& context, CK_SESSION_HANDLE handle) {
    const auto session = context.hsm.session(handle);
    context.hsm.logout(session->partition(), context.dialect);
    return CKR_OK;
}

CK_RV C_SeedRandom(const Context& context, CK_SESSION_HANDLE handle, CK_BYTE* seed, CK_ULONG size) {
    context.hsm.session(handle);
    host::stir_random(read_seed(seed, size));
    return CKR_OK;
}

CK_RV C_GenerateRandom(const Context& context, CK_SESSION_HANDLE handle, CK_BYTE* output, CK_ULONG size) {
    context.hsm.session(handle);
    host::fill_random(array_of(output, size));
    return CKR_OK;
}

} // namespace clhsm::pkcs11::embedded

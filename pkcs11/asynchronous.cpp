// Collecting what a call on an asynchronous session has left pending.
#include "pkcs11/entry.h"

namespace clhsm::pkcs11::embedded {

CK_RV C_AsyncComplete(CK_SESSION_HANDLE handle, CK_UTF8CHAR* function, CK_ASYNC_DATA* result) {
    return with_session(handle, [&](Hsm& /*hsm*/, Session& session) {
        CK_ASYNC_DATA unwanted{};
        return session.complete(function_name(function), result != nullptr ? *result : unwanted);
    });
}

// The work is done in this process, and so cannot outlast C_Finalize.
CK_RV C_AsyncGetID(CK_SESSION_HANDLE handle, CK_UTF8CHAR* function, CK_ULONG* id) {
    return with_session(handle, [&](Hsm& /*hsm*/, Session& session) {
        required(id);
        return session.is_pending(function_name(function)) ? CKR_STATE_UNSAVEABLE : CKR_OPERATION_NOT_INITIALIZED;
    });
}

CK_RV C_AsyncJoin(CK_SESSION_HANDLE handle, CK_UTF8CHAR* function, CK_ULONG /*id*/, CK_BYTE* /*data*/,
                  CK_ULONG /*size*/) {
    return with_session(handle, [&](Hsm& /*hsm*/, Session& /*session*/) {
        function_name(function);
        return CKR_SAVED_STATE_INVALID;
    });
}

} // namespace clhsm::pkcs11::embedded

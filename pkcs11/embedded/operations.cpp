// Encrypting, decrypting, digesting, signing and verifying, one item at a time.
#include "pkcs11/embedded/functions.h"

namespace clhsm::pkcs11::embedded {

CK_RV start_operation(const Context& context, CK_SESSION_HANDLE handle, emulator::Use use,
                      const MechanismArgument& mechanism, CK_OBJECT_HANDLE key) {
    const auto session = context.hsm.session(handle);
    if (!mechanism && session->operations().cancel(flag_of(use))) return CKR_OK; // as version 3 allows
    session->start(use, required(mechanism), key);
    return CKR_OK;
}

CK_RV update_operation(const Context& context, CK_SESSION_HANDLE handle, const emulator::PartCall& call) {
    return context.hsm.session(handle)->operations().update(call);
}

CK_RV finish_operation(const Context& context, CK_SESSION_HANDLE handle, const emulator::LastCall& call) {
    return context.hsm.session(handle)->operations().finish(call);
}

CK_RV C_DigestKey(const Context& context, CK_SESSION_HANDLE handle, CK_OBJECT_HANDLE key) {
    context.hsm.session(handle)->operations().digest_key(key);
    return CKR_OK;
}

CK_RV C_AsyncComplete(const Context& context, CK_SESSION_HANDLE handle, CK_UTF8CHAR* function, CK_ASYNC_DATA* result) {
    const auto session = context.hsm.session(handle);
    return session->operations().complete(function_name(function), result);
}

CK_RV C_AsyncGetID(const Context& context, CK_SESSION_HANDLE handle, CK_UTF8CHAR* function, CK_ULONG* id) {
    const auto session = context.hsm.session(handle);
    required(id);
    return session->operations().refuse_to_save(function_name(function));
}

} // namespace clhsm::pkcs11::embedded

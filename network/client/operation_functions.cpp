// Encrypting, decrypting, digesting, signing and verifying.
#include "network/client/entry.h"

namespace clhsm::remote {

void start_held(RemoteSession& session, const std::function<bool(CK_OBJECT_HANDLE)>& is_named) {
    if (std::ranges::none_of(session.held_keys, [&](const auto& key) { return is_named(key); })) return;
    session.operations.each([&](RemoteOperation& operation) {
        if (is_named(operation.key())) operation.move_home();
    });
}

CK_RV start_operation(CK_SESSION_HANDLE handle, Use use, CK_MECHANISM* mechanism, CK_OBJECT_HANDLE key) {
    return with_session(handle, [&](Client& client, RemoteSession& session) {
        if (mechanism == nullptr && session.operations.cancel(flag_of(use))) return CKR_OK; // as version 3 allows
        session.operations.start(use, client, session, Purpose{flag_of(use), SentMechanism(required(mechanism)), key});
        return CKR_OK;
    });
}

CK_RV update_operation(CK_SESSION_HANDLE handle, const emulator::PartCall& call) {
    return with_session(handle,
                        [&](Client& /*client*/, RemoteSession& session) { return session.operations.update(call); });
}

CK_RV finish_operation(CK_SESSION_HANDLE handle, const emulator::LastCall& call) {
    return with_session(handle,
                        [&](Client& /*client*/, RemoteSession& session) { return session.operations.finish(call); });
}

CK_RV C_DigestKey(CK_SESSION_HANDLE handle, CK_OBJECT_HANDLE key) {
    return with_session(handle, [&](Client& /*client*/, RemoteSession& session) {
        session.operations.digest_key(key);
        return CKR_OK;
    });
}

CK_RV C_AsyncComplete(CK_SESSION_HANDLE handle, CK_UTF8CHAR* function, CK_ASYNC_DATA* result) {
    return with_session(handle, [&](Client& /*client*/, RemoteSession& session) {
        return session.operations.complete(pkcs11::function_name(function), result);
    });
}

CK_RV C_AsyncGetID(CK_SESSION_HANDLE handle, CK_UTF8CHAR* function, CK_ULONG* id) {
    return with_session(handle, [&](Client& /*client*/, RemoteSession& session) {
        required(id);
        return session.operations.refuse_to_save(pkcs11::function_name(function));
    });
}

} // namespace clhsm::remote

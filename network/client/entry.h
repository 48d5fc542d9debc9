// What the plug-in's functions share: finding the client, building requests, and turning errors into codes.
#pragma once

#include "network/client/client.h"
#include "pkcs11/arguments.h"
#include "pkcs11/functions.h"

namespace clhsm::remote {

using emulator::Error;
using pkcs11::array_of;
using pkcs11::required;

CLHSM_SERVED_FUNCTIONS(CLHSM_SERVED_DECLARATION)
extern const CLHSM_BATCH_FUNCTIONS batch_functions;

// Throws CKR_CRYPTOKI_NOT_INITIALIZED. Holding the pointer keeps the client alive through a C_Finalize.
std::shared_ptr<Client> current_client();
// These keep the reason for GetLastError.
CK_RV code_of(const Reply& reply) noexcept;
CK_RV code_of(const std::exception_ptr& failure) noexcept;
// Throws a refusal as an Error.
void require_ok(const Reply& reply);

template <class Body>
CK_RV with_client(const Body& body) noexcept {
    try {
        const CallTimer timer;
        return body(*current_client());
    } catch (...) {
        return code_of(std::current_exception());
    }
}

template <class Body>
CK_RV with_session(CK_SESSION_HANDLE handle, const Body& body) noexcept {
    return with_client([&](Client& client) { return body(client, *client.state().session(handle)); });
}

Request request_for(v1::Function function, const RemoteSession* session = nullptr);
// Throws unless one request can carry it.
std::string sendable(const Client& client, ByteView data);

// A call that returns bytes. With no buffer it asks for their length.
void offer_room(Request& request, CK_BYTE* output, const CK_ULONG* size);
CK_RV give_output(const Reply& reply, CK_BYTE* output, CK_ULONG* size);

// An operation that is held here would not survive a change to its key, as one at home does. This starts those whose
// keys are named.
void start_held(RemoteSession& session, const std::function<bool(CK_OBJECT_HANDLE)>& is_named);

} // namespace clhsm::remote

// Encrypting, decrypting, digesting, signing and verifying. An Init is held here, and goes with its one-part call.
// Only an operation that takes parts is started at home.
#include "network/client/entry.h"

namespace clhsm::remote {
namespace {

// A caller's bytes, not yet checked. The check runs within the operation, because a failure must end it.
struct Input {
    const CK_BYTE* start;
    CK_ULONG size;

    ByteView checked() const { return array_of(start, size); }
};

Reply ask_in_session(Client& client, RemoteSession& session, Request& request) {
    Reply reply = client.ask(request);
    session.running = reply.running();
    return reply;
}

Reply start_at_home(Client& client, RemoteSession& session, const Purpose& purpose, bool is_one_part) {
    Request request = request_for(v1::START);
    client.state().address_to_home(&session, purpose, request, false);
    request.set_is_one_part(is_one_part);
    return ask_in_session(client, session, request);
}

// It stays held if the home refuses it.
Reply move_home(Client& client, RemoteSession& session, Held& held) {
    if (!held.purpose || held.pending) return {};
    Reply reply = start_at_home(client, session, *held.purpose, held.is_one_part);
    if (reply.code() == CKR_OK) session.drop(held);
    return reply;
}

void move_home_or_throw(Client& client, RemoteSession& session, Held& held) {
    const Reply reply = move_home(client, session, held);
    if (reply.code() != CKR_OK) throw Error(reply.code(), reply.reason());
}

CK_RV start(Use use, CK_SESSION_HANDLE handle, const CK_MECHANISM* mechanism, CK_OBJECT_HANDLE key) {
    return with_session(handle, [&](Client& client, RemoteSession& session) {
        const std::lock_guard lock(session.mutex);
        if (mechanism == nullptr && cancel(client, session, flag_of(use))) return CKR_OK; // as version 3 allows
        Purpose purpose{flag_of(use), SentMechanism(required(mechanism)), key};
        Held& held = session.held_for(use);
        emulator::require(!held.purpose, CKR_OPERATION_ACTIVE, "the session is running such an operation already");
        if ((session.running & flag_of(use)) != 0) return code_of(start_at_home(client, session, purpose, false));

        Request request = request_for(v1::CHECK);
        const Reply reply = client.check(&session, purpose, request);
        if (reply.code() != CKR_OK) return code_of(reply);
        held.purpose = std::move(purpose);
        held.key = key;
        return CKR_OK;
    });
}

// A failure on this side ends the operation, as one on the server's does.
template <class Step>
CK_RV advance(Use use, CK_SESSION_HANDLE handle, const Step& step) {
    return with_session(handle, [&](Client& client, RemoteSession& session) {
        const std::lock_guard lock(session.mutex);
        Held& held = session.held_for(use);
        emulator::require(!held.pending, CKR_OPERATION_ACTIVE, "the operation is pending; call C_AsyncComplete");
        emulator::require(held.purpose || (session.running & flag_of(use)) != 0, CKR_OPERATION_NOT_INITIALIZED,
                          "the operation has not been started, or has ended");
        try {
            return step(client, session, held);
        } catch (const Error& error) {
            session.drop(held);
            if (error.code() != CKR_DEVICE_ERROR) cancel(client, session, flag_of(use));
            throw;
        }
    });
}

CK_RV update(Use use, CK_SESSION_HANDLE handle, Input part) {
    return advance(use, handle, [&](Client& client, RemoteSession& session, Held& held) {
        ByteView rest = part.checked();
        move_home_or_throw(client, session, held);
        Reply reply;
        do {
            std::optional<CallTimer> later_piece;
            if (rest.size() != part.size) later_piece.emplace();
            Request request = request_for(v1::UPDATE, &session);
            request.set_flags(flag_of(use));
            request.set_data(sendable(client, rest.first(std::min(rest.size(), client.most_data()))));
            rest = rest.subspan(request.data().size());
            reply = ask_in_session(client, session, request);
        } while (reply.code() == CKR_OK && !rest.empty());
        return code_of(reply);
    });
}

// With `other`, it is a dual function.
CK_RV update_cipher(Use use, std::optional<Use> other, CK_SESSION_HANDLE handle, Input part, CK_BYTE* output,
                    CK_ULONG* output_size) {
    return advance(use, handle, [&](Client& client, RemoteSession& session, Held& held) {
        Request request = request_for(v1::UPDATE, &session);
        request.set_flags(flag_of(use) | flag_of(other.value_or(use)));
        request.set_data(sendable(client, part.checked()));
        offer_room(request, output, output_size);
        move_home_or_throw(client, session, held);
        if (other) move_home_or_throw(client, session, session.held_for(*other));
        return give_output(ask_in_session(client, session, request), output, output_size);
    });
}

// Whether the result is sure to fit. Only the first of many like calls has to ask.
bool has_room(Client& client, RemoteSession& session, Held& held, const Purpose& purpose, const Request& request) {
    if (purpose.use == CKF_VERIFY) return true;
    if (!request.has_room()) return false;
    std::string question = purpose.shape() + std::to_string(purpose.key) + ' ' + std::to_string(request.data().size());
    if (held.known_size.first != question) {
        Request for_size = request;
        for_size.clear_room();
        const Reply reply = client.operate(&session, purpose, for_size);
        if (reply.code() != CKR_OK) return false;
        held.known_size = {std::move(question), reply.size()};
    }
    return request.room() >= held.known_size.second;
}

// False if the session has too much under way, and the call must be finished now.
bool defer(Client& client, RemoteSession& session, Held& held, const Purpose& purpose, const Request& request,
           const std::shared_ptr<Pending>& pending) {
    const std::shared_ptr<RemoteSession> kept = client.state().session(session.handle);
    emulator::CompletionQueue::Ticket ticket;
    try {
        ticket = session.completions.expect(pending.get(), true);
    } catch (const Error& error) {
        if (error.code() != CKR_CLHSM_BUSY) throw;
        return false;
    }
    try {
        client.workers().post([&client, kept, purpose, own = request, pending, ticket]() mutable {
            std::exception_ptr failure;
            try {
                if (!kept->completions.is_closed()) pending->reply = client.operate(kept.get(), purpose, own);
            } catch (const std::exception&) {
                failure = std::current_exception();
            }
            kept->completions.fulfil(ticket, {}, failure);
        });
    } catch (const std::exception&) {
        session.completions.take_back(ticket);
        return false;
    }
    held.pending = pending;
    return true;
}

// The last call of an operation. One that verifies has a signature, and the others an output.
CK_RV finish(const char* function, Use use, CK_SESSION_HANDLE handle, std::optional<Input> whole, Input signature,
             CK_BYTE* output, CK_ULONG* output_size) {
    return advance(use, handle, [&](Client& client, RemoteSession& session, Held& held) {
        Request request;
        CK_ULONG no_size = 0;
        if (use == Use::verify) output_size = &no_size;
        offer_room(request, output, output_size);
        request.set_data(sendable(client, whole.value_or(Input{}).checked()));
        request.set_signature(sendable(client, signature.checked()));
        if (!whole) move_home_or_throw(client, session, held);
        if (!held.purpose) {
            request.set_function(v1::FINISH);
            request.set_session(handle);
            request.set_flags(flag_of(use));
            request.set_is_one_part(whole.has_value());
            return give_output(ask_in_session(client, session, request), output, output_size);
        }

        request.set_function(v1::OPERATE);
        const Purpose& purpose = *held.purpose;
        if ((session.flags & CKF_ASYNC_SESSION) != 0 && has_room(client, session, held, purpose, request) &&
            defer(client, session, held, purpose, request,
                  std::make_shared<Pending>(Pending{function, pkcs11::output_room(output, output_size)})))
            return CKR_PENDING;
        const Reply reply = client.operate(&session, purpose, request);
        held.is_one_part =
            reply.code() == CKR_BUFFER_TOO_SMALL || (reply.code() == CKR_OK && use != Use::verify && output == nullptr);
        if (!held.is_one_part) session.drop(held);
        return give_output(reply, output, output_size);
    });
}

Held* pending_in(RemoteSession& session, const CK_UTF8CHAR* function) {
    const std::string_view name = pkcs11::function_name(function);
    for (Held& held : session.held) {
        if (held.pending && held.pending->function == name) return &held;
    }
    return nullptr;
}

} // namespace

void start_held(Client& client, RemoteSession& session, const std::function<bool(CK_OBJECT_HANDLE)>& is_named) {
    for (Held& held : session.held) {
        if (!is_named(held.key)) continue;
        const std::lock_guard lock(session.mutex);
        move_home(client, session, held);
    }
}

bool cancel(Client& client, RemoteSession& session, CK_FLAGS uses) {
    bool has_ended = (uses & CKF_FIND_OBJECTS) != 0 && std::exchange(session.search, std::nullopt).has_value();
    for (Held& held : session.held) {
        if (!held.purpose || (held.purpose->use & uses) == 0) continue;
        session.drop(held);
        has_ended = true;
    }
    if ((session.running & uses) == 0) return has_ended;
    Request request = request_for(v1::SESSION_CANCEL, &session);
    request.set_flags(uses);
    ask_in_session(client, session, request);
    return true;
}

// NOLINTBEGIN(bugprone-macro-parentheses): these are names
#define CLHSM_INIT(Name, use) \
    CK_RV C_##Name##Init(CK_SESSION_HANDLE session, CK_MECHANISM* mechanism, CK_OBJECT_HANDLE key) { \
        return start(Use::use, session, mechanism, key); \
    }
#define CLHSM_ONE_PART(Name, use) \
    CK_RV C_##Name(CK_SESSION_HANDLE session, CK_BYTE* data, CK_ULONG size, CK_BYTE* output, CK_ULONG* output_size) { \
        return finish(__func__, Use::use, session, Input{data, size}, {}, output, output_size); \
    }
#define CLHSM_UPDATE(Name, use) \
    CK_RV C_##Name##Update(CK_SESSION_HANDLE session, CK_BYTE* part, CK_ULONG size) { \
        return update(Use::use, session, {part, size}); \
    }
#define CLHSM_CIPHER_UPDATE(Name, use, other) \
    CK_RV C_##Name##Update(CK_SESSION_HANDLE session, CK_BYTE* part, CK_ULONG size, CK_BYTE* output, \
                           CK_ULONG* output_size) { \
        return update_cipher(Use::use, other, session, {part, size}, output, output_size); \
    }
#define CLHSM_FINAL(Name, use) \
    CK_RV C_##Name##Final(CK_SESSION_HANDLE session, CK_BYTE* output, CK_ULONG* output_size) { \
        return finish(__func__, Use::use, session, std::nullopt, {}, output, output_size); \
    }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
CLHSM_INIT(Encrypt, encrypt) CLHSM_ONE_PART(Encrypt, encrypt) CLHSM_FINAL(Encrypt, encrypt)
CLHSM_INIT(Decrypt, decrypt) CLHSM_ONE_PART(Decrypt, decrypt) CLHSM_FINAL(Decrypt, decrypt)
CLHSM_ONE_PART(Digest, digest) CLHSM_UPDATE(Digest, digest) CLHSM_FINAL(Digest, digest)
CLHSM_INIT(Sign, sign) CLHSM_ONE_PART(Sign, sign) CLHSM_UPDATE(Sign, sign) CLHSM_FINAL(Sign, sign)
CLHSM_INIT(Verify, verify) CLHSM_UPDATE(Verify, verify)
CLHSM_INIT(SignRecover, sign_recover) CLHSM_ONE_PART(SignRecover, sign_recover)
CLHSM_INIT(VerifyRecover, verify_recover) CLHSM_ONE_PART(VerifyRecover, verify_recover)
CLHSM_CIPHER_UPDATE(Encrypt, encrypt, std::nullopt) CLHSM_CIPHER_UPDATE(Decrypt, decrypt, std::nullopt)
CLHSM_CIPHER_UPDATE(DigestEncrypt, encrypt, Use::digest) CLHSM_CIPHER_UPDATE(DecryptDigest, decrypt, Use::digest)
CLHSM_CIPHER_UPDATE(SignEncrypt, encrypt, Use::sign) CLHSM_CIPHER_UPDATE(DecryptVerify, decrypt, Use::verify)

CK_RV C_DigestInit(CK_SESSION_HANDLE session, CK_MECHANISM* mechanism) {
    return start(Use::digest, session, mechanism, CK_INVALID_HANDLE);
}
// clang-format on

CK_RV C_DigestKey(CK_SESSION_HANDLE handle, CK_OBJECT_HANDLE key) {
    return advance(Use::digest, handle, [&](Client& client, RemoteSession& session, Held& held) {
        move_home_or_throw(client, session, held);
        Request request = request_for(v1::DIGEST_KEY, &session);
        request.set_object(key);
        return code_of(ask_in_session(client, session, request));
    });
}

CK_RV C_Verify(CK_SESSION_HANDLE session, CK_BYTE* data, CK_ULONG size, CK_BYTE* signature, CK_ULONG signature_size) {
    return finish(__func__, Use::verify, session, Input{data, size}, {signature, signature_size}, nullptr, nullptr);
}

CK_RV C_VerifyFinal(CK_SESSION_HANDLE session, CK_BYTE* signature, CK_ULONG signature_size) {
    return finish(__func__, Use::verify, session, std::nullopt, {signature, signature_size}, nullptr, nullptr);
}

CK_RV C_AsyncComplete(CK_SESSION_HANDLE handle, CK_UTF8CHAR* function, CK_ASYNC_DATA* result) {
    return with_session(handle, [&](Client& /*client*/, RemoteSession& session) {
        const std::lock_guard lock(session.mutex);
        Held* held = pending_in(session, function);
        if (held == nullptr) throw Error(CKR_OPERATION_NOT_INITIALIZED, "no call of that function is pending");
        const std::shared_ptr<Pending> pending = held->pending;
        const std::optional<emulator::CompletionQueue::Outcome> outcome =
            session.completions.collect_call(pending.get());
        if (!outcome) return CKR_PENDING;
        session.drop(*held);
        CK_ULONG size = pending->output.size();
        const CK_RV code =
            outcome->failure ? code_of(outcome->failure) : give_output(pending->reply, pending->output.data(), &size);
        if (result != nullptr)
            *result = {0, pending->output.data(), code == CKR_OK ? size : 0, CK_INVALID_HANDLE, CK_INVALID_HANDLE};
        return code;
    });
}

// A thread of this process waits for the answer, so the call cannot outlast C_Finalize.
CK_RV C_AsyncGetID(CK_SESSION_HANDLE handle, CK_UTF8CHAR* function, CK_ULONG* id) {
    return with_session(handle, [&](Client& /*client*/, RemoteSession& session) {
        required(id);
        const std::lock_guard lock(session.mutex);
        return pending_in(session, function) != nullptr ? CKR_STATE_UNSAVEABLE : CKR_OPERATION_NOT_INITIALIZED;
    });
}

CK_RV C_AsyncJoin(CK_SESSION_HANDLE handle, CK_UTF8CHAR* function, CK_ULONG /*id*/, CK_BYTE* /*data*/,
                  CK_ULONG /*size*/) {
    return with_session(handle, [&](Client& /*client*/, RemoteSession& /*session*/) {
        pkcs11::function_name(function);
        return CKR_SAVED_STATE_INVALID;
    });
}

} // namespace clhsm::remote

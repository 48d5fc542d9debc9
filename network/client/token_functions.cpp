// Slots, tokens, sessions, PINs and random numbers.
#include "network/client/entry.h"
#include "support/handles.h"
#include "support/text.h"

#include <future>

namespace clhsm::remote {
namespace {

Request about_slot(v1::Function function, CK_SLOT_ID slot, CK_FLAGS flags = 0) {
    Request request = request_for(function);
    request.set_slot(slot);
    request.set_flags(flags);
    return request;
}

template <class Structure>
CK_RV get_structure(Request request, Structure* output) {
    return with_client([&](Client& client) {
        const Reply reply = client.ask(request);
        if (reply.code() != CKR_OK) return code_of(reply);
        emulator::require(reply.data().size() == sizeof *output, CKR_DEVICE_ERROR, "the server's answer is malformed");
        std::memcpy(&required(output), reply.data().data(), sizeof *output);
        return CKR_OK;
    });
}

CK_RV get_list(Request request, CK_ULONG* output, CK_ULONG* count) {
    return with_client([&](Client& client) {
        const Reply reply = client.ask(request);
        if (reply.code() != CKR_OK) return code_of(reply);
        return pkcs11::give_list(std::vector(reply.numbers().begin(), reply.numbers().end()), output, count);
    });
}

// A longer one is as wrong as this, and need not be sent.
void put_pin(std::string* field, const CK_UTF8CHAR* pin, CK_ULONG size) {
    constexpr std::size_t longer_than_any = 256;
    const ByteView whole = array_of(pin, size);
    field->assign(text_of(whole.first(std::min(whole.size(), longer_than_any))));
}

CK_RV send_pins(Client& client, Request& request) {
    const ScopeExit forget([&] {
        for (std::string* pin : {request.mutable_pin(), request.mutable_new_pin()}) wipe(pin->data(), pin->size());
    });
    return code_of(request.function() == v1::LOGIN ? client.ask(request) : client.change_store(request));
}

// Other sessions may hold operations on keys that end with these.
void prepare_to_close(Client& client, CK_SLOT_ID slot, const RemoteSession* only) {
    for (const std::shared_ptr<RemoteSession>& session : client.state().sessions(slot)) {
        if (only == nullptr || only == session.get()) {
            session->completions.close();
        } else {
            start_held(*session, [&](CK_OBJECT_HANDLE key) { return client.state().owner_of(key) == only->handle; });
        }
    }
}

void put_serial(std::span<CK_CHAR> field, std::string_view text) {
    text.remove_prefix(text.size() - std::min(text.size(), field.size() - 1));
    std::copy(text.begin(), text.end(), field.begin());
}

} // namespace

CK_RV C_GetSlotList(CK_BBOOL /*token_present*/, CK_SLOT_ID* slots, CK_ULONG* count) {
    return get_list(request_for(v1::GET_SLOT_LIST), slots, count);
}

CK_RV C_GetSlotInfo(CK_SLOT_ID slot, CK_SLOT_INFO* info) {
    return get_structure(about_slot(v1::GET_SLOT_INFO, slot), info);
}

CK_RV C_GetTokenInfo(CK_SLOT_ID slot, CK_TOKEN_INFO* info) {
    return get_structure(about_slot(v1::GET_TOKEN_INFO, slot), info);
}

CK_RV C_GetMechanismList(CK_SLOT_ID slot, CK_MECHANISM_TYPE* types, CK_ULONG* count) {
    return get_list(about_slot(v1::GET_MECHANISM_LIST, slot), types, count);
}

CK_RV C_GetMechanismInfo(CK_SLOT_ID slot, CK_MECHANISM_TYPE type, CK_MECHANISM_INFO* info) {
    return get_structure(about_slot(v1::GET_MECHANISM_INFO, slot, type), info);
}

CK_RV CA_GetFirmwareVersion(CK_SLOT_ID slot, CK_ULONG* major_version, CK_ULONG* minor_version,
                            CK_ULONG* patch_version) {
    return with_client([&](Client& /*client*/) {
        CK_SLOT_INFO info{};
        if (const CK_RV code = remote::C_GetSlotInfo(slot, &info); code != CKR_OK) return code;
        const CK_VERSION both = info.firmwareVersion; // 7.7.2 is written as 7.72
        std::tie(required(major_version), required(minor_version), required(patch_version)) =
            std::tuple(both.major, both.minor / 10U, both.minor % 10U);
        return CKR_OK;
    });
}

CK_RV CA_GetHAState(CK_SLOT_ID slot, CK_HA_STATUS* output) {
    return with_client([&](Client& client) {
        Request request = about_slot(v1::DESCRIBE, slot);
        request.set_promotion(client.group().promotion());
        const Request for_members = request;
        const Reply token = client.ask(request);
        CK_HA_STATUS& state = required(output);
        emulator::require(!token.data().empty(), CKR_TOKEN_NOT_PRESENT, "the slot holds no partition for this client");

        std::vector<network::Address> members = client.group().addresses();
        members.resize(std::min<std::size_t>(members.size(), CK_HA_MAX_MEMBERS));
        const auto has_token = [&](const network::Address& member) {
            Reply reply;
            return !client.group().link_to(member).exchange(
                       for_members, reply,
                       Clock::now() + std::min(client.settings().failover, client.settings().timeout / 2)) &&
                   reply.data() == token.data();
        };
        std::vector<std::future<bool>> answers(members.size());
        for (std::size_t i = 0; i < members.size(); i++) {
            const BlockedSignals blocked;
            answers[i] = std::async(std::launch::async, has_token, members[i]);
        }
        state = {};
        put_serial(state.groupSerial, token.data());
        for (; state.listSize < members.size(); state.listSize++) {
            CK_HA_MEMBER& member = state.memberList[state.listSize];
            put_serial(member.memberSerial, members[state.listSize].text());
            member.memberStatus = answers[state.listSize].get() ? CKR_OK : CKR_TOKEN_NOT_PRESENT;
        }
        return CKR_OK;
    });
}

CK_RV C_InitToken(CK_SLOT_ID slot, CK_UTF8CHAR* pin, CK_ULONG pin_size, CK_UTF8CHAR* label) {
    return with_client([&](Client& client) {
        Request request = about_slot(v1::INIT_TOKEN, slot);
        request.set_data(sendable(client, pkcs11::read_label(required(label))));
        put_pin(request.mutable_pin(), pin, pin_size);
        return send_pins(client, request);
    });
}

CK_RV CA_GetTime(CK_SESSION_HANDLE handle, CK_ULONG* seconds) {
    return with_session(handle, [&](Client& client, RemoteSession& session) {
        Request request = request_for(v1::GET_TIME, &session);
        const Reply reply = client.ask(request);
        require_ok(reply);
        required(seconds) = reply.size();
        return CKR_OK;
    });
}

CK_RV CA_InitRolePIN(CK_SESSION_HANDLE handle, CK_USER_TYPE role, CK_CHAR* pin, CK_ULONG pin_size) {
    return with_session(handle, [&](Client& client, RemoteSession& session) {
        Request request = request_for(v1::INIT_PIN, &session);
        request.set_flags(role);
        put_pin(request.mutable_pin(), pin, pin_size);
        return send_pins(client, request);
    });
}

CK_RV C_SetPIN(CK_SESSION_HANDLE handle, CK_UTF8CHAR* old_pin, CK_ULONG old_size, CK_UTF8CHAR* new_pin,
               CK_ULONG new_size) {
    return with_session(handle, [&](Client& client, RemoteSession& session) {
        Request request = request_for(v1::SET_PIN, &session);
        array_of(new_pin, new_size);
        put_pin(request.mutable_pin(), old_pin, old_size);
        put_pin(request.mutable_new_pin(), new_pin, new_size);
        return send_pins(client, request);
    });
}

CK_RV C_OpenSession(CK_SLOT_ID slot, CK_FLAGS flags, void* /*application*/, CK_NOTIFY /*notify*/,
                    CK_SESSION_HANDLE* output) {
    return with_client([&](Client& client) {
        CK_SESSION_HANDLE& handle = required(output);
        Request request = about_slot(v1::OPEN_SESSION, slot, flags);
        const Reply reply = client.ask(request);
        if (reply.numbers_size() == 1) handle = reply.numbers(0);
        return code_of(reply);
    });
}

CK_RV C_CloseSession(CK_SESSION_HANDLE handle) {
    return with_session(handle, [&](Client& client, RemoteSession& session) {
        prepare_to_close(client, session.slot, &session);
        Request request = request_for(v1::CLOSE_SESSION, &session);
        return code_of(client.ask(request));
    });
}

CK_RV C_CloseAllSessions(CK_SLOT_ID slot) {
    return with_client([&](Client& client) {
        prepare_to_close(client, slot, nullptr);
        Request request = about_slot(v1::CLOSE_ALL_SESSIONS, slot);
        return code_of(client.ask(request));
    });
}

CK_RV C_GetSessionInfo(CK_SESSION_HANDLE handle, CK_SESSION_INFO* info) {
    Request request = request_for(v1::GET_SESSION_INFO);
    request.set_session(handle);
    return get_structure(std::move(request), info);
}

CK_RV C_SessionCancel(CK_SESSION_HANDLE handle, CK_FLAGS flags) {
    return with_session(handle, [&](Client& /*client*/, RemoteSession& session) {
        session.operations.cancel(flags);
        return CKR_OK;
    });
}

CK_RV C_Login(CK_SESSION_HANDLE handle, CK_USER_TYPE role, CK_UTF8CHAR* pin, CK_ULONG pin_size) {
    return with_session(handle, [&](Client& client, RemoteSession& session) {
        if (role == CKU_CONTEXT_SPECIFIC) start_held(session, [](CK_OBJECT_HANDLE /*key*/) { return true; });
        Request request = request_for(v1::LOGIN, &session);
        request.set_flags(role);
        put_pin(request.mutable_pin(), pin, pin_size);
        return send_pins(client, request);
    });
}

// The server knows which operations a logout ends.
CK_RV C_Logout(CK_SESSION_HANDLE handle) {
    return with_session(handle, [&](Client& client, RemoteSession& own) {
        for (const std::shared_ptr<RemoteSession>& session : client.state().sessions(own.slot)) {
            start_held(*session, [](CK_OBJECT_HANDLE key) { return key != CK_INVALID_HANDLE; });
            session->operations.end_if([&](const RemoteOperation& operation) {
                return operation.is_pending() && client.state().is_private(operation.key());
            });
        }
        Request request = request_for(v1::LOGOUT, &own);
        return code_of(client.ask(request));
    });
}

CK_RV C_SeedRandom(CK_SESSION_HANDLE handle, CK_BYTE* seed, CK_ULONG size) {
    return with_session(handle, [&](Client& client, RemoteSession& session) {
        Request request = request_for(v1::SEED_RANDOM, &session);
        request.set_data(sendable(client, pkcs11::read_seed(seed, size)));
        return code_of(client.ask(request));
    });
}

CK_RV C_GenerateRandom(CK_SESSION_HANDLE handle, CK_BYTE* output, CK_ULONG size) {
    return with_session(handle, [&](Client& client, RemoteSession& session) {
        for (ByteSpan rest = array_of(output, size); !rest.empty();) {
            const CallTimer piece;
            const std::size_t wanted = std::min(rest.size(), client.most_data());
            Request request = request_for(v1::GENERATE_RANDOM, &session);
            request.set_room(wanted);
            CK_ULONG given = wanted;
            if (const CK_RV code = give_output(client.ask(request), rest.data(), &given); code != CKR_OK) return code;
            emulator::require(given == wanted, CKR_DEVICE_ERROR, "the server's answer has the wrong length");
            rest = rest.subspan(wanted);
        }
        return CKR_OK;
    });
}

} // namespace clhsm::remote

// Slots, tokens, sessions, PINs and random numbers.
#include "network/server/functions.h"

namespace clhsm::server {
namespace {

template <class Structure, class Get>
CK_RV send_structure(Reply& reply, const Get& get) {
    Structure structure; // NOLINT(*-member-init): its padding is sent too, so all of it is cleared below
    std::memset(&structure, 0, sizeof structure);
    const CK_RV code = get(&structure);
    if (code == CKR_OK) reply.set_data(&structure, sizeof structure);
    return code;
}

CK_RV list_mechanisms(const embedded::Context& context, CK_SLOT_ID slot, Reply& reply) {
    CK_ULONG count = 0;
    CK_RV code = embedded::C_GetMechanismList(context, slot, nullptr, &count);
    std::vector<CK_MECHANISM_TYPE> types(count);
    if (code == CKR_OK) code = embedded::C_GetMechanismList(context, slot, types.data(), &count);
    reply.mutable_numbers()->Add(types.begin(), types.end());
    return code;
}

// Only a right PIN earns a ticket, so that setting a new PIN ends the old ones for good.
CK_RV with_ticket(const Exchange& exchange, CK_RV code) {
    emulator::Partition& partition = exchange.application.session(exchange.request.session())->partition();
    const emulator::Role role = partition.role();
    if (code != CKR_OK || !role) return code;
    v1::Login& login = *exchange.reply.add_logins();
    login.set_slot(partition.slot());
    login.set_role(*role);
    login.mutable_ticket()->assign(text_of(partition.ticket()));
    return code;
}

CK_RV use_pin(const Exchange& exchange) {
    const Request& request = exchange.request;
    const embedded::Context context = exchange.context();
    CK_BYTE* const pin = start_of(request.pin());
    const CK_ULONG size = request.pin().size();
    switch (request.function()) {
    case v1::INIT_TOKEN: return embedded::C_InitToken(context, request.slot(), pin, size, start_of(request.data()));
    case v1::INIT_PIN: return embedded::CA_InitRolePIN(context, request.session(), request.flags(), pin, size);
    case v1::SET_PIN:
        return with_ticket(exchange, embedded::C_SetPIN(context, request.session(), pin, size,
                                                        start_of(request.new_pin()), request.new_pin().size()));
    default: return with_ticket(exchange, embedded::C_Login(context, request.session(), request.flags(), pin, size));
    }
}

} // namespace

CK_RV serve_token_function(const Exchange& exchange) {
    const Request& request = exchange.request;
    Reply& reply = exchange.reply;
    const embedded::Context context = exchange.context();
    Account& account = exchange.application.account();
    const CK_SESSION_HANDLE session = request.session();
    const auto slot = [&] {
        account.require_slot(request.slot());
        return request.slot();
    };
    switch (request.function()) {
    case v1::GET_SLOT_LIST:
        for (const CK_SLOT_ID one : exchange.application.hsm()->slots()) {
            if (account.may_use(one)) reply.add_numbers(one);
        }
        return CKR_OK;
    case v1::GET_SLOT_INFO:
        return send_structure<CK_SLOT_INFO>(reply,
                                            [&](auto* info) { return embedded::C_GetSlotInfo(context, slot(), info); });
    case v1::GET_TOKEN_INFO:
        return send_structure<CK_TOKEN_INFO>(reply, [&](CK_TOKEN_INFO* info) {
            const CK_RV code = embedded::C_GetTokenInfo(context, slot(), info);
            info->ulMaxSessionCount = info->ulMaxRwSessionCount =
                std::min(info->ulMaxSessionCount, exchange.limits.sessions);
            return code;
        });
    case v1::GET_MECHANISM_LIST: return list_mechanisms(context, slot(), reply);
    case v1::GET_MECHANISM_INFO:
        return send_structure<CK_MECHANISM_INFO>(
            reply, [&](auto* info) { return embedded::C_GetMechanismInfo(context, slot(), request.flags(), info); });
    case v1::OPEN_SESSION: {
        exchange.application.require_room_for_session(exchange.limits);
        CK_SESSION_HANDLE opened = CK_INVALID_HANDLE;
        const CK_RV code = embedded::C_OpenSession(context, slot(), request.flags(), nullptr, nullptr, &opened);
        if (code == CKR_OK) reply.add_numbers(opened);
        return code;
    }
    case v1::CLOSE_SESSION: return embedded::C_CloseSession(context, session);
    case v1::CLOSE_ALL_SESSIONS: return embedded::C_CloseAllSessions(context, slot());
    case v1::INIT_TOKEN: slot(); return account.try_pin(exchange.limits, [&] { return use_pin(exchange); });
    default: break;
    }

    const std::shared_ptr<emulator::Session> own = exchange.application.session(session);
    switch (request.function()) {
    case v1::GET_SESSION_INFO:
        return send_structure<CK_SESSION_INFO>(
            reply, [&](auto* info) { return embedded::C_GetSessionInfo(context, session, info); });
    case v1::SESSION_CANCEL:
        own->operations().cancel(request.flags());
        reply.set_running(own->operations().running_uses());
        return CKR_OK;
    case v1::LOGOUT: return embedded::C_Logout(context, session);
    case v1::SEED_RANDOM:
        return embedded::C_SeedRandom(context, session, start_of(request.data()), request.data().size());
    case v1::GENERATE_RANDOM: {
        require_form(request.has_room() && request.room() <= exchange.limits.message_size(), "that is too many bytes");
        Output output(request, reply, request.room());
        return output.finish(embedded::C_GenerateRandom(context, session, output.data(), *output.size()));
    }
    default: return account.try_pin(exchange.limits, [&] { return use_pin(exchange); });
    }
}

} // namespace clhsm::server

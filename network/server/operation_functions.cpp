// Encrypting, decrypting, digesting, signing and verifying, whole or in parts.
#include "network/server/functions.h"

namespace clhsm::server {
namespace {

using emulator::Session;
using emulator::Use;

Use use_of(CK_FLAGS flags) {
    require_form(std::has_single_bit(flags) && flags >= CKF_ENCRYPT && flags <= CKF_VERIFY_RECOVER,
                 "the flags name no operation");
    return static_cast<Use>(flags);
}

void start(Session& session, const Request& request) {
    const Use use = use_of(request.flags());
    session.start(use, mechanism_of(request), use == Use::digest ? std::nullopt : std::optional(request.object()));
}

// Asks `call` for the length first, so that no more is allocated than it needs.
template <class Call>
CK_RV produce(const Request& request, Reply& reply, const Call& call) {
    CK_ULONG most = 0;
    const CK_RV code = call(nullptr, &most);
    if (code != CKR_OK) return code;
    reply.set_size(most);
    if (!request.has_room()) return code;
    Output output(request, reply, most);
    return output.finish(call(output.data(), output.size()));
}

CK_RV update(const Request& request, Reply& reply) {
    CK_BYTE* const data = start_of(request.data());
    const CK_ULONG size = request.data().size();
    const auto with_output = [&](CK_C_EncryptUpdate function) {
        return produce(request, reply, [&](CK_BYTE* output, CK_ULONG* output_size) {
            return function(request.session(), data, size, output, output_size);
        });
    };
    switch (request.flags()) {
    case CKF_DIGEST: return embedded::C_DigestUpdate(request.session(), data, size);
    case CKF_SIGN: return embedded::C_SignUpdate(request.session(), data, size);
    case CKF_VERIFY: return embedded::C_VerifyUpdate(request.session(), data, size);
    case CKF_ENCRYPT: return with_output(embedded::C_EncryptUpdate);
    case CKF_DECRYPT: return with_output(embedded::C_DecryptUpdate);
    case CKF_ENCRYPT | CKF_DIGEST: return with_output(embedded::C_DigestEncryptUpdate);
    case CKF_ENCRYPT | CKF_SIGN: return with_output(embedded::C_SignEncryptUpdate);
    case CKF_DECRYPT | CKF_DIGEST: return with_output(embedded::C_DecryptDigestUpdate);
    case CKF_DECRYPT | CKF_VERIFY: return with_output(embedded::C_DecryptVerifyUpdate);
    default: throw Refused(Refusal::malformed, CKR_ARGUMENTS_BAD, "the flags name nothing that takes parts");
    }
}

// The operation must not go on without a part that is refused.
void require_memory_for_part(const Exchange& exchange, Session& session) try {
    exchange.application.require_memory(exchange.limits);
} catch (const Refused&) {
    session.cancel(exchange.request.flags());
    throw;
}

// Unlike the embedded functions, this never leaves a call pending: the client's own threads do the waiting.
CK_RV finish(Session& session, const Request& request, bool is_one_part, Reply& reply) {
    const Use use = use_of(request.flags());
    CK_RV code = CKR_OK;
    const auto step = [&](Session::Running& running) {
        const ByteView last = running.last_part(is_one_part ? std::optional(bytes_of(request.data())) : std::nullopt);
        if (use == Use::verify) {
            code = running.call->verify(last, bytes_of(request.signature()));
        } else {
            reply.set_size(running.call->final_size(last));
            if (!request.has_room()) return true;
            Output output(request, reply, reply.size());
            const emulator::Outcome outcome = running.call->finish(last, {output.data(), *output.size()});
            *output.size() = outcome.size;
            code = output.finish(outcome.code);
        }
        if (code == CKR_OK) session.partition().count(flag_of(use), 1);
        return code == CKR_BUFFER_TOO_SMALL;
    };
    session.advance(use, std::cref(step));
    return code;
}

} // namespace

CK_RV serve_whole_operation(emulator::Hsm& hsm, emulator::Partition& partition, const Request& request, Reply& reply) {
    Session scratch(hsm.engine(), partition, {CK_INVALID_HANDLE, false}, false);
    start(scratch, request);
    return request.function() == v1::CHECK ? CKR_OK : finish(scratch, request, true, reply);
}

CK_RV serve_part(const Exchange& exchange, Session& session) {
    const Request& request = exchange.request;
    const ScopeExit report([&] { exchange.reply.set_running(session.running_uses()); });
    switch (request.function()) {
    case v1::START:
        exchange.application.require_memory(exchange.limits);
        start(session, request);
        if (request.is_one_part())
            session.advance(use_of(request.flags()),
                            [](Session::Running& running) { return running.is_one_part = true; });
        return CKR_OK;
    case v1::UPDATE: require_memory_for_part(exchange, session); return update(request, exchange.reply);
    case v1::DIGEST_KEY: return embedded::C_DigestKey(request.session(), request.object());
    default: return finish(session, request, request.is_one_part(), exchange.reply);
    }
}

} // namespace clhsm::server

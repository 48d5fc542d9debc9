// Encrypting, decrypting, digesting, signing and verifying, whole or in parts.
#include "network/server/functions.h"

namespace clhsm::server {
namespace {

using emulator::InputBuffer;
using emulator::OutputBuffer;
using emulator::Session;
using emulator::Use;

Use use_of(CK_FLAGS flags) {
    require_form(std::has_single_bit(flags) && flags >= CKF_ENCRYPT && flags <= CKF_VERIFY_RECOVER,
                 "the flags name no operation");
    return static_cast<Use>(flags);
}

InputBuffer buffer_of(const std::string& bytes) { return {start_of(bytes), bytes.size()}; }

void start(Session& session, const Request& request) {
    session.start(use_of(request.flags()), mechanism_of(request), request.object());
}

// Asks `call` for the length first, so that no more is allocated than it needs.
template <class Call>
CK_RV produce(const Request& request, Reply& reply, const Call& call) {
    CK_ULONG most = 0;
    const CK_RV code = call(OutputBuffer{nullptr, &most});
    if (code != CKR_OK) return code;
    reply.set_size(most);
    if (!request.has_room()) return code;
    Output output(request, reply, most);
    return output.finish(call(OutputBuffer{output.data(), output.size()}));
}

CK_RV update(Session& session, const Request& request, Reply& reply) {
    const auto with_output = [&](Use cipher, std::optional<Use> other) {
        return produce(request, reply, [&](OutputBuffer output) {
            return session.operations().update({cipher, buffer_of(request.data()), output, other});
        });
    };
    switch (request.flags()) {
    case CKF_DIGEST:
    case CKF_SIGN:
    case CKF_VERIFY: return session.operations().update({use_of(request.flags()), buffer_of(request.data())});
    case CKF_ENCRYPT: return with_output(Use::encrypt, {});
    case CKF_DECRYPT: return with_output(Use::decrypt, {});
    case CKF_ENCRYPT | CKF_DIGEST: return with_output(Use::encrypt, Use::digest);
    case CKF_ENCRYPT | CKF_SIGN: return with_output(Use::encrypt, Use::sign);
    case CKF_DECRYPT | CKF_DIGEST: return with_output(Use::decrypt, Use::digest);
    case CKF_DECRYPT | CKF_VERIFY: return with_output(Use::decrypt, Use::verify);
    default: throw Refused(Refusal::malformed, CKR_ARGUMENTS_BAD, "the flags name nothing that takes parts");
    }
}

// The operation must not go on without a part that is refused.
void require_memory_for_part(const Exchange& exchange, Session& session) try {
    exchange.application.require_memory(exchange.limits);
} catch (const Refused&) {
    session.operations().cancel(exchange.request.flags());
    throw;
}

// It names no function, so no call is left pending: the client's own threads do the waiting.
CK_RV finish(Session& session, const Request& request, bool is_one_part, Reply& reply) {
    emulator::LastCall call{use_of(request.flags())};
    if (is_one_part) call.whole = buffer_of(request.data());
    call.signature = buffer_of(request.signature());
    if (call.use == Use::verify) return session.operations().finish(call);
    return produce(request, reply, [&](OutputBuffer output) {
        call.output = output;
        return session.operations().finish(call);
    });
}

} // namespace

CK_RV serve_whole_operation(const std::shared_ptr<emulator::Hsm>& hsm, emulator::Partition& partition,
                            const Request& request, Reply& reply, GatheredOperations* gathered) {
    auto scratch =
        std::make_unique<Session>(hsm->engine(), partition, emulator::Caller{CK_INVALID_HANDLE, false}, false);
    start(*scratch, request);
    if (request.function() == v1::CHECK || (gathered != nullptr && gathered->take(scratch, hsm, request, reply)))
        return CKR_OK;
    return finish(*scratch, request, true, reply);
}

CK_RV serve_part(const Exchange& exchange, Session& session) {
    const Request& request = exchange.request;
    const ScopeExit report([&] { exchange.reply.set_running(session.operations().running_uses()); });
    switch (request.function()) {
    case v1::START:
        exchange.application.require_memory(exchange.limits);
        start(session, request);
        if (request.is_one_part()) session.operations().expect_one_part(use_of(request.flags()));
        return CKR_OK;
    case v1::UPDATE: require_memory_for_part(exchange, session); return update(session, request, exchange.reply);
    case v1::DIGEST_KEY: session.operations().digest_key(request.object()); return CKR_OK;
    default: return finish(session, request, request.is_one_part(), exchange.reply);
    }
}

} // namespace clhsm::server

#include "network/client/remote_operation.h"

#include "network/client/entry.h"

namespace clhsm::remote {
namespace {

using emulator::Outcome;

// An everyday answer, such as a wrong MAC, has no reason.
Outcome outcome_of(const Reply& reply, std::optional<ByteSpan> room) {
    if (!reply.reason().empty()) throw Error(reply.code(), reply.reason());
    CK_ULONG size = room.value_or(ByteSpan()).size();
    return {give_output(reply, room ? room->data() : nullptr, &size), size};
}

} // namespace

RemoteOperation::RemoteOperation(Client& client, RemoteSession& session, Purpose purpose)
    : client_(client), session_(session), purpose_(std::move(purpose)) {
    Request request = request_for(v1::CHECK);
    require_ok(client_.check(&session_, purpose_, request));
    session_.held_keys.at(place_of(use())) = purpose_.key;
}

RemoteOperation::~RemoteOperation() {
    session_.held_keys[place_of(use())] = CK_INVALID_HANDLE;
    if (pending_) session_.completions.forget_call(pending_.get());
}

Request RemoteOperation::request_at_home(v1::Function function) const {
    Request request = request_for(function, &session_);
    request.set_flags(purpose_.use);
    return request;
}

Reply RemoteOperation::ask_at_home(Request& request) {
    Reply reply = client_.ask(request);
    session_.running_at_home = reply.running();
    return reply;
}

void RemoteOperation::cancel_at_home(CK_FLAGS uses) {
    Request request = request_for(v1::SESSION_CANCEL, &session_);
    request.set_flags(uses);
    ask_at_home(request);
}

Reply RemoteOperation::move_home() {
    if (!is_held_ || pending_) return {};
    if ((session_.running_at_home & purpose_.use) != 0) cancel_at_home(purpose_.use); // one that got no answer
    Request request = request_for(v1::START);
    client_.state().address_to_home(&session_, purpose_, request, false);
    Reply reply = ask_at_home(request);
    if (reply.code() != CKR_OK) return reply;
    is_held_ = false;
    session_.held_keys.at(place_of(use())) = CK_INVALID_HANDLE;
    return reply;
}

// A logout or a failover may have ended it there. Cancelling nothing asks what is running.
bool RemoteOperation::has_ended() {
    if (is_held_) return false;
    cancel_at_home(0);
    return (session_.running_at_home & purpose_.use) == 0;
}

void RemoteOperation::abandon(CK_RV why) {
    if (!is_held_ && why != CKR_DEVICE_ERROR && (session_.running_at_home & purpose_.use) != 0)
        cancel_at_home(purpose_.use);
}

// A cipher's part goes in one piece, since its output comes back in one.
Outcome RemoteOperation::update(ByteView part, std::optional<ByteSpan> room) {
    const bool is_cipher = use() == Use::encrypt || use() == Use::decrypt;
    require_ok(move_home());
    ByteView rest = part;
    Outcome outcome;
    do {
        std::optional<CallTimer> later_piece;
        if (rest.size() != part.size()) later_piece.emplace();
        Request request = request_at_home(v1::UPDATE);
        request.set_data(sendable(client_, is_cipher ? rest : rest.first(std::min(rest.size(), client_.most_data()))));
        if (is_cipher && room) request.set_room(room->size());
        rest = rest.subspan(request.data().size());
        outcome = outcome_of(ask_at_home(request), room);
    } while (!rest.empty());
    return outcome;
}

void RemoteOperation::digest_key(CK_OBJECT_HANDLE key) {
    require_ok(move_home());
    Request request = request_at_home(v1::DIGEST_KEY);
    request.set_object(key);
    require_ok(ask_at_home(request));
}

Request RemoteOperation::request_for_last(const emulator::LastPart& last, std::optional<ByteSpan> room) const {
    Request request = is_held_ ? request_for(v1::OPERATE) : request_at_home(v1::FINISH);
    request.set_is_one_part(!is_held_ && last.is_whole);
    if (room) request.set_room(room->size());
    request.set_data(sendable(client_, last.data));
    request.set_signature(sendable(client_, last.signature));
    return request;
}

Outcome RemoteOperation::finish(const emulator::LastPart& last, std::optional<ByteSpan> room) {
    if (!last.is_whole) require_ok(move_home());
    Request request = request_for_last(last, room);
    return outcome_of(is_held_ ? client_.operate(&session_, purpose_, request) : ask_at_home(request), room);
}

// Whether the result is sure to fit. Only the first of many like calls has to ask.
bool RemoteOperation::has_room(const Request& request) {
    if (use() == Use::verify) return true;
    auto& [asked, size] = session_.known_sizes.at(place_of(use()));
    std::string question =
        purpose_.shape() + std::to_string(purpose_.key) + ' ' + std::to_string(request.data().size());
    if (asked != question) {
        Request for_size = request;
        for_size.clear_room();
        const Reply reply = client_.operate(&session_, purpose_, for_size);
        if (reply.code() != CKR_OK) return false;
        asked = std::move(question);
        size = reply.size();
    }
    return request.room() >= size;
}

bool RemoteOperation::defer(const emulator::LastPart& last, ByteSpan room) {
    if ((session_.flags & CKF_ASYNC_SESSION) == 0 || !is_held_ || !last.is_whole) return false;
    Request request = request_for_last(last, room);
    if (!has_room(request)) return false;
    const auto reply = std::make_shared<Reply>();
    const std::shared_ptr<RemoteSession> kept = client_.state().session(session_.handle);
    emulator::CompletionQueue::Ticket ticket;
    try {
        ticket = session_.completions.expect(reply.get(), true);
    } catch (const Error& error) {
        if (error.code() != CKR_CLHSM_BUSY) throw;
        return false;
    }
    try {
        client_.workers().post([&client = client_, kept, purpose = purpose_, request, reply, ticket]() mutable {
            std::exception_ptr failure;
            try {
                if (!kept->completions.is_closed()) *reply = client.operate(kept.get(), purpose, request);
            } catch (const std::exception&) {
                failure = std::current_exception();
            }
            kept->completions.fulfil(ticket, {}, failure);
        });
    } catch (const std::exception&) {
        session_.completions.take_back(ticket);
        return false;
    }
    pending_ = reply;
    return true;
}

std::optional<Outcome> RemoteOperation::collect(ByteSpan room) {
    const std::optional<emulator::CompletionQueue::Outcome> done = session_.completions.collect_call(pending_.get());
    if (!done) return std::nullopt;
    if (done->failure) std::rethrow_exception(done->failure);
    return outcome_of(*pending_, room);
}

} // namespace clhsm::remote

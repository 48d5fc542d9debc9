#include "network/server/service.h"

#include "clhsm.grpc.pb.cc" // NOLINT(bugprone-suspicious-include): it must see rpc.h

namespace clhsm::server {
namespace {

// Only short ones, so that those which wait for a worker take little memory.
bool may_be_answered_later(const v1::Request& request) {
    return request.id() != 0 && request.function() == v1::OPERATE && request.ByteSizeLong() <= 65536;
}

} // namespace

template <class Body>
grpc::Status Service::admit(grpc::ServerContext& context, const Body& body) try {
    std::optional<std::string> fingerprint;
    if (!context.peer().starts_with("unix:"))
        fingerprint = network::fingerprint_of(certificate_in(context.auth_context()));
    const ScopeExit last([&] { admission_.note_departure(); });
    Admission::Caller caller;
    const grpc::Status status = admission_.admit(fingerprint, context.peer(), caller);
    return status.ok() ? body(caller.account) : status;
} catch (const std::exception& error) {
    return {grpc::INTERNAL, error.what()};
}

grpc::Status Service::StreamedCall(grpc::ServerContext* context,
                                   grpc::ServerUnaryStreamer<v1::Request, v1::Reply>* call) {
    // This comes first: a list of clients that is out of date must turn no one away for good.
    if (grpc::Status status = admission_.check_lease(0); !status.ok()) return status;
    return admit(*context, [&](const std::shared_ptr<Account>& account) {
        v1::Request request;
        v1::Reply reply;
        if (!call->Read(&request)) return grpc::Status(grpc::INVALID_ARGUMENT, "the call has no request");
        if (grpc::Status status = admission_.check_lease(request.promotion()); !status.ok()) return status;
        if (!dispatcher_.answer(account, request, reply, nullptr)) return unknown_application();
        call->Write(reply);
        return grpc::Status::OK;
    });
}

// The stream goes on to its next request meanwhile.
void Service::answer_later(const std::shared_ptr<Account>& account, v1::Request request, ReplyWriter& replies) {
    workers_.post([this, account, own = std::move(request), &replies]() mutable {
        v1::Reply reply;
        bool is_answered = false;
        if (host::attempt([&] { is_answered = dispatcher_.answer(account, own, reply, nullptr); }) || !is_answered) {
            reply.Clear();
            reply.set_id(own.id());
            reply.set_code(CKR_DEVICE_ERROR);
            reply.set_reason("this member does not have the application, or could not run the request");
        }
        replies.write(reply);
    });
}

grpc::Status Service::Calls(grpc::ServerContext* context, grpc::ServerReaderWriter<v1::Reply, v1::Request>* stream) {
    if (grpc::Status status = admission_.check_lease(0); !status.ok()) return status;
    return admit(*context, [&](const std::shared_ptr<Account>& account) {
        Dispatcher::Anchor anchor;
        ReplyWriter replies(*stream);
        Stream own{context, account.get(), &replies};
        const ScopeExit leave([&] {
            const std::lock_guard lock(mutex_);
            streams_.erase(&own);
        });
        {
            const std::lock_guard lock(mutex_);
            streams_.insert(&own);
        }
        for (;;) {
            v1::Request request; // anew, so that an idle stream keeps no memory
            v1::Reply reply;
            if (!stream->Read(&request)) return grpc::Status::OK;
            replies.expect();
            bool is_taken = false;
            const ScopeExit unless_taken([&] {
                if (!is_taken) replies.give_up();
            });
            if (grpc::Status status = admission_.check_request(*account, request.promotion()); !status.ok())
                return status;
            if (may_be_answered_later(request)) {
                answer_later(account, std::move(request), replies);
            } else {
                if (!dispatcher_.answer(account, request, reply, &anchor)) return unknown_application();
                replies.write(reply);
            }
            is_taken = true;
        }
    });
}

void Service::end_idle_streams() {
    const std::lock_guard lock(mutex_);
    for (Stream* stream : streams_) {
        if (stream->account->is_revoked() || (admission_.is_draining() && !stream->replies->is_busy()))
            stream->context->TryCancel();
    }
}

grpc::Status Service::Greet(grpc::ServerContext* context, const v1::Greeting* greeting, v1::Greeting* reply) try {
    admission_.answer_over_grpc(*context, *greeting, *reply);
    return grpc::Status::OK;
} catch (const std::exception& error) {
    return {grpc::INTERNAL, error.what()};
}

// With the store, a client could guess PINs at leisure, and open its ticket.
template <class Body>
grpc::Status Service::admit_member(grpc::ServerContext& context, const Body& body) {
    return admit(context, [&](const std::shared_ptr<Account>& account) {
        if (account->is_member()) return body(account);
        const char* reason = "only a member's certificate may follow";
        dispatcher_.note_refusal(Refusal::certificate, account->name(), reason);
        return grpc::Status(grpc::PERMISSION_DENIED, reason);
    });
}

grpc::Status Service::CopyLogs(grpc::ServerContext* context, const v1::LogRequest* request, v1::LogReply* reply) {
    return admit_member(*context, [&](const std::shared_ptr<Account>& /*account*/) {
        group_.log_exchange().answer(*request, *reply);
        return grpc::Status::OK;
    });
}

grpc::Status Service::Follow(grpc::ServerContext* context, const v1::FollowRequest* request,
                             grpc::ServerWriter<v1::StatePiece>* writer) {
    return admit_member(*context, [&](const std::shared_ptr<Account>& account) {
        return send_state(group_.membership(), group_.holdings(), *request, *writer, [&] {
            if (grpc::Status status = admission_.check_certificate(*account); !status.ok()) return status;
            return admission_.is_draining() || context->IsCancelled()
                       ? grpc::Status(grpc::UNAVAILABLE, "it is stopping")
                       : grpc::Status::OK;
        });
    });
}

} // namespace clhsm::server

#include "network/server/service.h"

#include "clhsm.grpc.pb.cc" // NOLINT(bugprone-suspicious-include): it must see rpc.h
#include "emulator/backup.h"
#include "network/server/log.h"
#include "network/trust/credentials.h"

#include <grpc/grpc_security_constants.h>

#include <thread>

namespace clhsm::server {
namespace {

constexpr std::size_t piece_size = std::size_t{1} << 20;

grpc::Status unknown_application() { return {grpc::NOT_FOUND, "this member does not have the application"}; }

std::string state_of(emulator::Store& store, const std::string& registry) {
    emulator::FieldWriter fields;
    for (const auto& [slot, record] : emulator::Store::Transaction(store, emulator::Store::Access::read).partitions())
        fields.number(slot).bytes(record.shared_state());
    return std::string(text_of(emulator::digest_of({fields.text(registry).result()})));
}

} // namespace

grpc::Status Service::refuse_revoked(const Account& account) {
    const char* reason = "the certificate has been revoked";
    dispatcher_.note_refusal(Refusal::certificate, account.name(), reason);
    return {grpc::PERMISSION_DENIED, reason};
}

// TLS has checked that a certificate is the authority's. Only a Unix socket has none.
template <class Body>
grpc::Status Service::admit(grpc::ServerContext& context, const Body& body) try {
    std::shared_ptr<Account> account;
    if (context.peer().starts_with("unix:")) {
        account = accounts_.local();
    } else if (const auto identity = context.auth_context(); identity && identity->IsPeerAuthenticated()) {
        for (const grpc::string_ref& pem : identity->FindPropertyValues(GRPC_X509_PEM_CERT_PROPERTY_NAME)) {
            const std::string fingerprint = network::fingerprint_of({pem.data(), pem.size()});
            account = accounts_.find(fingerprint);
            if (account) break;
            accounts_.reload(); // it may have been issued this moment
            account = accounts_.find(fingerprint);
        }
    }
    if (!account) {
        const char* reason = "the certificate is not among this member's clients";
        dispatcher_.note_refusal(Refusal::certificate, context.peer(), reason);
        return {grpc::PERMISSION_DENIED, reason};
    }
    if (account->is_revoked()) return refuse_revoked(*account);
    const Share share(account->streams, 1, limits_.streams);
    if (share.is_granted()) return body(account);
    const char* reason = "this client has as many streams as the server allows";
    dispatcher_.note_refusal(Refusal::streams, account->name(), reason);
    return {grpc::RESOURCE_EXHAUSTED, reason};
} catch (const std::exception& error) {
    return {grpc::INTERNAL, error.what()};
}

grpc::Status Service::StreamedCall(grpc::ServerContext* context,
                                   grpc::ServerUnaryStreamer<v1::Request, v1::Reply>* call) {
    return admit(*context, [&](const std::shared_ptr<Account>& account) {
        v1::Request request;
        v1::Reply reply;
        if (!call->Read(&request)) return grpc::Status(grpc::INVALID_ARGUMENT, "the call has no request");
        if (!dispatcher_.answer(account, request, reply, nullptr)) return unknown_application();
        call->Write(reply);
        return grpc::Status::OK;
    });
}

grpc::Status Service::Calls(grpc::ServerContext* context, grpc::ServerReaderWriter<v1::Reply, v1::Request>* stream) {
    return admit(*context, [&](const std::shared_ptr<Account>& account) {
        Dispatcher::Anchor anchor;
        Stream own{context, account.get()};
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
            own.is_busy = true;
            if (account->is_revoked()) return refuse_revoked(*account);
            if (is_draining_ || !dispatcher_.answer(account, request, reply, &anchor)) return unknown_application();
            if (!stream->Write(reply)) return grpc::Status::OK;
            own.is_busy = false;
        }
    });
}

void Service::end_idle_streams() {
    const std::lock_guard lock(mutex_);
    for (Stream* stream : streams_) {
        if (stream->account->is_revoked() || (is_draining_ && !stream->is_busy)) stream->context->TryCancel();
    }
}

grpc::Status Service::Follow(grpc::ServerContext* context, const v1::FollowRequest* request,
                             grpc::ServerWriter<v1::StatePiece>* writer) {
    return admit(*context, [&](const std::shared_ptr<Account>& account) {
        // With the store, a client could guess PINs at leisure, and open its ticket.
        if (!account->is_member()) {
            const char* reason = "only a member's certificate may follow";
            dispatcher_.note_refusal(Refusal::certificate, account->name(), reason);
            return grpc::Status(grpc::PERMISSION_DENIED, reason);
        }
        v1::StatePiece last;
        for (std::optional<std::uint64_t> seen;; std::this_thread::sleep_for(std::chrono::milliseconds(50))) {
            if (account->is_revoked()) return refuse_revoked(*account);
            if (is_draining_ || context->IsCancelled())
                return grpc::Status(grpc::UNAVAILABLE, "the primary is stopping");
            const std::uint64_t stamp = store_.stamp();
            std::string registry = accounts_.registry_text();
            if (std::exchange(seen, stamp) == stamp && registry == last.clients()) continue;
            last.set_state(state_of(store_, registry));
            last.set_clients(std::move(registry));
            if (last.state() != request->state()) break;
        }
        // If the store changes now, the member gets more than its state names, and simply asks again.
        const Bytes contents = save_partitions(store_, std::nullopt, [](CK_SLOT_ID slot, const emulator::Error& error) {
            log(Level::error, "partition-damaged", {{"slot", std::to_string(slot)}, {"reason", error.what()}});
        });
        for (std::size_t start = 0; start < contents.size(); start += piece_size) {
            v1::StatePiece piece;
            piece.set_partitions(&contents[start], std::min(piece_size, contents.size() - start));
            if (!writer->Write(piece)) return grpc::Status::CANCELLED;
        }
        writer->Write(last);
        return grpc::Status::OK;
    });
}

} // namespace clhsm::server

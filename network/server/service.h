#pragma once

#include "host/threads/thread_pool.h"
#include "network/server/dispatcher.h"
#include "network/server/group/group.h"
#include "network/server/reply_writer.h"
#include "network/server/store_monitor.h"

namespace clhsm::server {

// The gRPC service: it finds out who is calling, and keeps track of the streams.
class Service final : public v1::Hsm::WithStreamedUnaryMethod_Call<v1::Hsm::Service> {
public:
    Service(Dispatcher& dispatcher, Accounts& accounts, Group& group, const StoreMonitor& monitor,
            const ClientLimits& limits)
        : dispatcher_(dispatcher), accounts_(accounts), group_(group), monitor_(monitor), limits_(limits) {}

    Condition condition();

    // As a plain method, it would get a request that had not come through decode_request.
    grpc::Status StreamedCall(grpc::ServerContext* context,
                              grpc::ServerUnaryStreamer<v1::Request, v1::Reply>* call) override;
    grpc::Status Calls(grpc::ServerContext* context, grpc::ServerReaderWriter<v1::Reply, v1::Request>* stream) override;
    grpc::Status Greet(grpc::ServerContext* context, const v1::Greeting* greeting, v1::Greeting* reply) override;
    grpc::Status Follow(grpc::ServerContext* context, const v1::FollowRequest* request,
                        grpc::ServerWriter<v1::StatePiece>* writer) override;

    // From now on, each stream ends after the request that it is running.
    void drain() { is_draining_ = true; }
    // Those of revoked clients and, while it drains, all that are between requests.
    void end_idle_streams();

private:
    struct Stream {
        grpc::ServerContext* context;
        const Account* account;
        const ReplyWriter* replies;
    };

    template <class Body>
    grpc::Status admit(grpc::ServerContext& context, const Body& body);
    grpc::Status refuse_revoked(const Account& account);
    void answer_later(const std::shared_ptr<Account>& account, v1::Request request, ReplyWriter& replies);
    grpc::Status check_lease(std::uint64_t promotion);

    Dispatcher& dispatcher_;
    Accounts& accounts_;
    Group& group_;
    const StoreMonitor& monitor_;
    ClientLimits limits_;
    std::atomic<bool> is_draining_{false};
    std::mutex mutex_;
    std::set<Stream*> streams_;
    host::ThreadPool workers_{4 * usable_cores()}; // for requests with an id
};

} // namespace clhsm::server

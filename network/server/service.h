#pragma once

#include "host/threads/thread_pool.h"
#include "network/server/admission.h"
#include "network/server/reply_writer.h"

namespace clhsm::server {

// The gRPC service, for other members and for clients other than the module.
class Service final : public v1::Hsm::WithStreamedUnaryMethod_Call<v1::Hsm::Service> {
public:
    Service(Dispatcher& dispatcher, Admission& admission, Group& group)
        : dispatcher_(dispatcher), admission_(admission), group_(group) {}

    // As a plain method, it would get a request that had not come through decode_request.
    grpc::Status StreamedCall(grpc::ServerContext* context,
                              grpc::ServerUnaryStreamer<v1::Request, v1::Reply>* call) override;
    grpc::Status Calls(grpc::ServerContext* context, grpc::ServerReaderWriter<v1::Reply, v1::Request>* stream) override;
    grpc::Status Greet(grpc::ServerContext* context, const v1::Greeting* greeting, v1::Greeting* reply) override;
    grpc::Status Follow(grpc::ServerContext* context, const v1::FollowRequest* request,
                        grpc::ServerWriter<v1::StatePiece>* writer) override;
    grpc::Status CopyLogs(grpc::ServerContext* context, const v1::LogRequest* request, v1::LogReply* reply) override;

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
    template <class Body>
    grpc::Status admit_member(grpc::ServerContext& context, const Body& body);
    void answer_later(const std::shared_ptr<Account>& account, v1::Request request, ReplyWriter& replies);

    Dispatcher& dispatcher_;
    Admission& admission_;
    Group& group_;
    std::mutex mutex_;
    std::set<Stream*> streams_;
    host::ThreadPool workers_{4 * usable_cores()}; // for requests with an id
};

} // namespace clhsm::server

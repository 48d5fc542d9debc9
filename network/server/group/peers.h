#pragma once

#include "network/server/rpc.h"
#include "network/trust/credentials.h"

#include <grpcpp/security/auth_context.h>
#include <grpcpp/security/credentials.h>

namespace clhsm::server {

// The certificate at the other end of a connection, in PEM. Empty unless TLS has checked it.
std::string certificate_in(const std::shared_ptr<const grpc::AuthContext>& context);

// The connections to other members. Any number of threads may call it at once.
class Peers {
public:
    // One call, which `close` can end.
    class Call {
    public:
        Call(Peers& peers, const std::string& address, std::chrono::milliseconds patience);
        Call(const Call&) = delete;
        Call& operator=(const Call&) = delete;
        ~Call();

        v1::Hsm::Stub stub;
        grpc::ClientContext context;

    private:
        Peers& peers_;
    };

    // With none, every call throws.
    explicit Peers(const std::optional<network::Credentials>& own);

    // Ends the calls that are under way, and all later ones.
    void close();
    void keep_only(const std::set<std::string>& addresses);

private:
    std::shared_ptr<grpc::Channel> channel_to(const std::string& address);

    std::shared_ptr<grpc::ChannelCredentials> credentials_;
    std::mutex mutex_;
    std::map<std::string, std::shared_ptr<grpc::Channel>> channels_;
    std::set<grpc::ClientContext*> under_way_;
    bool is_closed_ = false;
};

} // namespace clhsm::server

#pragma once

#include "network/server/connections.h"
#include "network/server/listener.h"
#include "network/server/service.h"

#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

namespace clhsm::server {

// All the ways in. Each address serves both the module's frames and gRPC.
class Endpoints {
public:
    // It starts the listener, and says that it does not serve yet.
    Endpoints(const Settings& settings, Listener& listener, Dispatcher& dispatcher, Admission& admission, Group& group);
    Endpoints(const Endpoints&) = delete;
    Endpoints& operator=(const Endpoints&) = delete;
    ~Endpoints() { listener_.stop(); }

    // For the health service.
    void set_serving(bool is_serving);
    // The streams of revoked clients and, while the server drains, all that are between requests.
    void end_idle_streams();
    // Lets the running requests end. If they outlast `patience`, this ends the process.
    void drain(std::chrono::seconds patience);

private:
    Admission& admission_;
    Listener& listener_;
    Connections connections_;
    Service service_;
    // For Unix sockets, and for TLS.
    std::unique_ptr<grpc::experimental::ExternalConnectionAcceptor> plain_grpc_;
    std::unique_ptr<grpc::experimental::ExternalConnectionAcceptor> secure_grpc_;
    std::unique_ptr<grpc::Server> grpc_;
};

} // namespace clhsm::server

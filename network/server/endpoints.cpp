#include "network/server/endpoints.h"

#include "network/server/log.h"

#include <grpcpp/health_check_service_interface.h>

#include <future>

namespace clhsm::server {
namespace {

using namespace std::chrono_literals;

std::shared_ptr<grpc::ServerCredentials> mutual_tls(const network::Credentials& own) {
    grpc::SslServerCredentialsOptions options(GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
    options.pem_root_certs = own.authority;
    options.pem_key_cert_pairs.push_back({own.key, own.certificate});
    return grpc::SslServerCredentials(options);
}

void set_limits(grpc::ServerBuilder& builder, const ClientLimits& limits) {
    builder.SetMaxReceiveMessageSize(static_cast<int>(limits.message_size()));
    for (const auto algorithm : {GRPC_COMPRESS_DEFLATE, GRPC_COMPRESS_GZIP})
        builder.SetCompressionAlgorithmSupportStatus(algorithm, false);
    // A client that has vanished must not keep its sessions, and its own pings come often.
    for (const auto& [name, value] : {std::pair(GRPC_ARG_KEEPALIVE_TIME_MS, 60000),
                                      {GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 20000},
                                      {GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0},
                                      {GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 50},
                                      {GRPC_ARG_HTTP2_MAX_PING_STRIKES, 100},
                                      {GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, 10000},
                                      {GRPC_ARG_MAX_CONCURRENT_STREAMS, static_cast<int>(limits.streams) + 8},
                                      {GRPC_ARG_HTTP2_MAX_FRAME_SIZE, 1 << 20},
                                      {GRPC_ARG_ENABLE_CHANNELZ, 0}})
        builder.AddChannelArgument(name, value);
}

} // namespace

Endpoints::Endpoints(const Settings& settings, Listener& listener, Dispatcher& dispatcher, Admission& admission,
                     Group& group)
    : admission_(admission),
      listener_(listener),
      connections_(dispatcher, admission, settings.limits),
      service_(dispatcher, admission, group) {
    grpc::EnableDefaultHealthCheckService(true);
    grpc::ServerBuilder builder;
    const auto acceptor_with = [&](std::shared_ptr<grpc::ServerCredentials> credentials) {
        return builder.experimental().AddExternalConnectionAcceptor(
            grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD, std::move(credentials));
    };
    plain_grpc_ = acceptor_with(grpc::InsecureServerCredentials());
    if (const std::optional<network::Credentials>& own = group.credentials())
        secure_grpc_ = acceptor_with(mutual_tls(*own));
    builder.RegisterService(&service_);
    set_limits(builder, settings.limits);
    grpc_ = builder.BuildAndStart();
    if (!grpc_) throw std::runtime_error("gRPC cannot be started");
    set_serving(false);

    const auto to_grpc = [this](network::Descriptor socket, bool is_local) {
        grpc::experimental::ExternalConnectionAcceptor::NewConnectionParameters connection;
        connection.fd = socket.release();
        (is_local ? plain_grpc_ : secure_grpc_)->HandleNewConnection(&connection);
    };
    listener_.start(group.credentials(),
                    {to_grpc, [this](std::unique_ptr<network::FrameStream> stream, std::string peer) {
                         connections_.take(std::move(stream), std::move(peer));
                     }});
}

void Endpoints::set_serving(bool is_serving) { grpc_->GetHealthCheckService()->SetServingStatus(is_serving); }

void Endpoints::end_idle_streams() {
    service_.end_idle_streams();
    connections_.end_idle();
}

// Balancers see the health first, and then each stream ends after its request.
void Endpoints::drain(std::chrono::seconds patience) {
    grpc_->GetHealthCheckService()->Shutdown();
    std::this_thread::sleep_for(100ms);
    admission_.drain();
    listener_.stop();
    const auto deadline = std::chrono::system_clock::now() + patience;
    const std::future<void> stopped = std::async(std::launch::async, [&] { grpc_->Shutdown(deadline); });
    for (; stopped.wait_for(0ms) != std::future_status::ready || !connections_.is_empty();
         std::this_thread::sleep_for(10ms)) {
        end_idle_streams();
        if (std::chrono::system_clock::now() < deadline + 1s) continue;
        log(Level::error, "stopped", {{"reason", "requests were still running"}});
        flush_log();
        std::_Exit(1);
    }
}

} // namespace clhsm::server

#include "network/server/daemon.h"

#include "emulator/configuration.h"
#include "network/channel.h"
#include "network/server/follower.h"
#include "network/server/grpc_log.h"
#include "network/server/log.h"
#include "network/server/service.h"
#include "network/trust/authority.h"
#include "support/text.h"

#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <csignal>
#include <future>

namespace clhsm::server {
namespace {

using namespace std::chrono_literals;

sigset_t prepare_process() {
    umask(077);
    network::speed_up_locks();
    rlimit files{};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    const rlimit no_core{}; // which would hold the keys
    setrlimit(RLIMIT_CORE, &no_core);
    take_over_grpc_log();

    sigset_t stops;
    sigemptyset(&stops);
    for (const int signal : {SIGTERM, SIGINT, SIGPIPE}) sigaddset(&stops, signal);
    pthread_sigmask(SIG_BLOCK, &stops, nullptr);
    sigdelset(&stops, SIGPIPE);
    return stops;
}

// gRPC would take the path from whatever has it.
void refuse_socket_in_use(const std::string& path) {
    sockaddr_un address{AF_UNIX, {}};
    path.copy(address.sun_path, sizeof address.sun_path - 1);
    const int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    const bool is_in_use =
        connect(probe, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 || errno == EAGAIN;
    close(probe);
    if (is_in_use) throw std::runtime_error("another server is listening on " + in_quotes(path));
    if (std::filesystem::exists(path) && !std::filesystem::is_socket(path))
        throw std::runtime_error(in_quotes(path) + " is no socket, and is left as it is");
}

std::shared_ptr<grpc::ServerCredentials> mutual_tls(const std::filesystem::path& home) {
    const std::filesystem::path file = network::member_file(home);
    if (!std::filesystem::exists(file)) {
        throw std::runtime_error("TCP needs " + in_quotes(file.string()) +
                                 "; the first `clhsm client issue` makes it, and with --member one for another member");
    }
    const network::Credentials own = network::Credentials::read(file);
    if (!network::is_for_member(own.certificate))
        throw std::runtime_error(in_quotes(file.string()) + " is a client's; issue one with --member");
    grpc::SslServerCredentialsOptions options(GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
    options.pem_root_certs = own.authority;
    options.pem_key_cert_pairs.push_back({own.key, own.certificate});
    return grpc::SslServerCredentials(options);
}

std::unique_ptr<grpc::Server> listen(const Settings& settings, Service& service) {
    grpc::EnableDefaultHealthCheckService(true);
    grpc::ServerBuilder builder;
    for (const network::Address& address : settings.listen) {
        builder.AddListeningPort(address.is_local() ? address.text() : address.host + ":" + address.port,
                                 address.is_local() ? grpc::InsecureServerCredentials() : mutual_tls(settings.home));
    }
    builder.RegisterService(&service);
    builder.SetMaxReceiveMessageSize(static_cast<int>(settings.limits.message_size()));
    for (const auto algorithm : {GRPC_COMPRESS_DEFLATE, GRPC_COMPRESS_GZIP})
        builder.SetCompressionAlgorithmSupportStatus(algorithm, false);
    // A client that has vanished must not keep its sessions, and its own pings come often.
    for (const auto& [name, value] : {std::pair(GRPC_ARG_KEEPALIVE_TIME_MS, 60000),
                                      {GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 20000},
                                      {GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0},
                                      {GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 50},
                                      {GRPC_ARG_HTTP2_MAX_PING_STRIKES, 100},
                                      {GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, 10000},
                                      {GRPC_ARG_MAX_CONCURRENT_STREAMS, static_cast<int>(settings.limits.streams) + 8},
                                      {GRPC_ARG_HTTP2_MAX_FRAME_SIZE, 1 << 20},
                                      {GRPC_ARG_ENABLE_CHANNELZ, 0},
                                      {GRPC_ARG_ALLOW_REUSEPORT, 0}})
        builder.AddChannelArgument(name, value);
    std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
    if (!server) throw std::runtime_error("cannot listen there; the address may be in use, or its folder missing");
    for (const network::Address& address : settings.listen) {
        if (address.is_local()) chmod(address.path.c_str(), settings.is_socket_for_group ? 0660 : 0600);
        log(Level::info, "listening", {{"address", address.text()}});
    }
    return server;
}

void settle_role(const Settings& settings, const std::filesystem::path& mark, bool promotes) {
    if (settings.primary || !std::filesystem::exists(mark)) return;
    if (!promotes)
        throw std::runtime_error(
            "this home has followed a primary; give --primary, or --promote to make it the primary");
    std::filesystem::remove(mark);
    log(Level::info, "promoted");
}

// Balancers see the health first, and then each stream ends after its request.
void drain(grpc::Server& server, Service& service, std::chrono::seconds patience) {
    log(Level::info, "draining");
    server.GetHealthCheckService()->Shutdown();
    std::this_thread::sleep_for(100ms);
    service.drain();
    const auto deadline = std::chrono::system_clock::now() + patience;
    const std::future<void> stopped = std::async(std::launch::async, [&] { server.Shutdown(deadline); });
    while (stopped.wait_for(50ms) != std::future_status::ready) {
        service.end_idle_streams();
        if (std::chrono::system_clock::now() < deadline + 1s) continue;
        log(Level::error, "stopped", {{"reason", "requests were still running"}});
        std::_Exit(1);
    }
}

} // namespace

void serve(const Settings& settings, bool promotes) {
    const sigset_t stops = prepare_process();
    for (const network::Address& address : settings.listen) {
        if (address.is_local()) refuse_socket_in_use(address.path);
    }
    host::Settings computing = host::Settings::from_environment();
    computing.limits = emulator::read_configuration(settings.home).limits;
    computing.log = [](std::string_view message) { log(Level::warning, "device", {{"reason", message}}); };
    const auto appliance = std::make_shared<emulator::Appliance>(settings.home, std::move(computing));
    settle_role(settings, appliance->store().follower_mark(), promotes);

    std::optional<Follower> follower;
    if (settings.primary) follower.emplace(settings, appliance->store());
    Metrics metrics;
    Accounts accounts(settings.home);
    accounts.reload();
    Dispatcher dispatcher(appliance, settings.limits, metrics);
    Service service(dispatcher, accounts, appliance->store(), settings.limits);
    const auto report = [&](bool is_serving) {
        Gauges gauges{.applications = dispatcher.application_count(),
                      .is_serving = is_serving,
                      .is_in_step = !follower || follower->is_in_step(),
                      .engine = appliance->engine().status()};
        accounts.add_usage(gauges);
        metrics.set(gauges);
    };
    if (settings.metrics) metrics.expose(settings.metrics->text());
    report(true);
    const std::unique_ptr<grpc::Server> server = listen(settings, service);

    const timespec tick{0, 100000000};
    while (sigtimedwait(&stops, nullptr, &tick) < 0) {
        try {
            accounts.reload();
        } catch (const std::runtime_error& error) {
            log(Level::error, "clients-not-read", {{"reason", error.what()}});
        }
        service.end_idle_streams();
        dispatcher.drop_idle();
        report(true);
    }
    report(false);
    drain(*server, service, std::chrono::seconds(settings.drain_seconds));
    log(Level::info, "stopped");
}

} // namespace clhsm::server

#include "network/server/daemon.h"

#include "emulator/settings/configuration.h"
#include "network/channel.h"
#include "network/server/grpc_log.h"
#include "network/server/log.h"
#include "network/server/service.h"
#include "support/text.h"

#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <openssl/crypto.h>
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
    OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr); // gRPC's threads may still be using it at the exit
    network::speed_up_locks();
    rlimit files{};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    const rlimit no_core{}; // which would hold the keys
    setrlimit(RLIMIT_CORE, &no_core);
    take_over_grpc_log();
    host::redirect_log([](std::string_view message) noexcept { log(Level::info, "detail", {{"reason", message}}); });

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

std::shared_ptr<grpc::ServerCredentials> mutual_tls(const network::Credentials& own) {
    grpc::SslServerCredentialsOptions options(GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
    options.pem_root_certs = own.authority;
    options.pem_key_cert_pairs.push_back({own.key, own.certificate});
    return grpc::SslServerCredentials(options);
}

std::unique_ptr<grpc::Server> listen(const Settings& settings, const std::optional<network::Credentials>& own,
                                     Service& service) {
    grpc::EnableDefaultHealthCheckService(true);
    grpc::ServerBuilder builder;
    for (const network::Address& address : settings.listen) {
        builder.AddListeningPort(address.is_local() ? address.text() : address.host + ":" + address.port,
                                 address.is_local() ? grpc::InsecureServerCredentials() : mutual_tls(own.value()));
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
    }
    server->GetHealthCheckService()->SetServingStatus(false);
    return server;
}

// Tells the log and the balancers of each change.
void announce(const Condition& now, State before, grpc::Server& server) {
    if (now.state == before) return;
    server.GetHealthCheckService()->SetServingStatus(now.is_serving());
    if (!now.is_serving()) {
        log(now.state == State::empty ? Level::warning : Level::error, "not-serving",
            {{"state", now.name()}, {"reason", now.reason}});
    } else if (before != State::starting) {
        log(Level::info, "serving");
    }
}

// Balancers see the health first, and then each stream ends after its request.
void drain(grpc::Server& server, Service& service, std::chrono::seconds patience) {
    server.GetHealthCheckService()->Shutdown();
    std::this_thread::sleep_for(100ms);
    service.drain();
    const auto deadline = std::chrono::system_clock::now() + patience;
    const std::future<void> stopped = std::async(std::launch::async, [&] { server.Shutdown(deadline); });
    while (stopped.wait_for(50ms) != std::future_status::ready) {
        service.end_idle_streams();
        if (std::chrono::system_clock::now() < deadline + 1s) continue;
        log(Level::error, "stopped", {{"reason", "requests were still running"}});
        flush_log();
        std::_Exit(1);
    }
}

} // namespace

void serve(const Settings& settings) {
    const sigset_t stops = prepare_process();
    const ScopeExit last_lines(flush_log);
    for (const network::Address& address : settings.listen) {
        if (address.is_local()) refuse_socket_in_use(address.path);
    }
    host::Settings computing = host::Settings::from_environment();
    computing.limits = emulator::read_configuration(settings.home).limits;
    computing.log = [](std::string_view message) { log(Level::warning, "device", {{"reason", message}}); };
    const auto appliance =
        std::make_shared<emulator::Appliance>(settings.home, std::move(computing), emulator::Store::Mode::served);

    Metrics metrics;
    Accounts accounts(settings.home);
    accounts.reload();
    Lockouts lockouts(settings.home);
    Dispatcher dispatcher(appliance, settings.limits, metrics, lockouts);
    Group group(settings, appliance->store(), accounts, lockouts, metrics);
    const StoreMonitor monitor(appliance->store(), dispatcher);
    Service service(dispatcher, accounts, group, monitor, settings.limits);
    const auto report = [&](State state) {
        Gauges gauges{.applications = dispatcher.application_count(),
                      .state = state,
                      .holds_authority = group.greeter().holds_authority(),
                      .engine = appliance->engine().status()};
        for (const std::string& fingerprint : lockouts.locked_certificates()) {
            const std::shared_ptr<Account> account = accounts.find(fingerprint);
            if (account && !account->is_revoked()) gauges.locked_clients++;
        }
        accounts.add_usage(gauges);
        group.membership().report(gauges);
        metrics.set(gauges);
    };
    dispatcher.has_all_keys = [&] { return group.membership().is_primary(); };
    if (settings.metrics) metrics.expose(settings.metrics->text());
    State state = State::starting;
    report(state);
    const std::unique_ptr<grpc::Server> server = listen(settings, group.credentials(), service);
    try {
        group.join();
    } catch (const std::runtime_error&) {
        drain(*server, service, 1s);
        throw;
    }

    const auto tell = [&] {
        const Condition now = service.condition();
        report(now.state);
        announce(now, std::exchange(state, now.state), *server);
    };
    tell();
    for (const network::Address& address : settings.listen)
        log(Level::info, "listening", {{"address", address.text()}});
    for (const timespec tick{0, 100000000}; sigtimedwait(&stops, nullptr, &tick) < 0; tell()) {
        accounts.reload_or_log(); // here too, since the group's thread may be waiting for the store
        service.end_idle_streams();
    }
    report(State::draining);
    log(Level::info, "draining");
    drain(*server, service, std::chrono::seconds(settings.drain_seconds));
    lockouts.keep_file();
    log(Level::info, "stopped");
}

} // namespace clhsm::server

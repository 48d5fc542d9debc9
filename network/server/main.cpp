// The command line of `clhsmd`.
#include "emulator/hsm.h"
#include "network/server/daemon.h"
#include "support/command_line.h"

namespace clhsm::server {
namespace {

void add_limits(CLI::App& app, ClientLimits& limits) {
    const auto add = [&](const char* name, std::size_t& limit, std::size_t least, std::size_t most, const char* what) {
        add_number(app, name, limit, least, most, what + ("; the default is " + std::to_string(limit)))
            ->group("Limits for each client");
    };
    add("--message-mib", limits.message_mib, 2, 256, "The longest request");
    add("--streams", limits.streams, 2, 65536, "Open streams, of which a process has one and each busy thread two");
    add("--sessions", limits.sessions, 1, 1 << 20, "Open sessions");
    add("--queue-calls", limits.queue_calls, 1, 65536, "Requests under way");
    add("--queue-items", limits.queue_items, 1, 1 << 30, "Items of batches under way");
    add("--memory-mib", limits.memory_mib, 1, 1 << 20, "Session objects, and data that operations hold");
    add("--wrong-pins", limits.wrong_pins, 1, 10000, "Wrong PINs in a minute");
}

network::Address tcp_address(const std::string& text, const char* option) {
    network::Address address = network::Address::parse(text);
    if (address.is_local()) throw std::runtime_error(std::string(option) + " takes HOST:PORT");
    return address;
}

int run_daemon(int argc, char** argv) {
    CLI::App app("Serves the partitions of CLHSM_HOME to other processes and machines.", "clhsmd");
    app.set_version_flag("--version", "clhsmd " CLHSM_VERSION);
    app.footer("It logs JSON on standard error, and drains on SIGTERM.\nEnvironment: CLHSM_HOME, CLHSM_DEVICE.");
    Settings settings;
    std::vector<std::string> addresses;
    std::string primary;
    std::string metrics;
    std::string advertised;
    app.add_option("--listen", addresses, "unix:PATH, or HOST:PORT with mutual TLS; once for each")
        ->type_name("ADDRESS")
        ->allow_extra_args(false)
        ->required();
    app.add_flag("--group", settings.is_socket_for_group, "Let a Unix socket's group use it, and not only its owner");
    app.add_option("--primary", primary, "Join that member's group, and follow its primary")->type_name("HOST:PORT");
    app.add_flag("--promote", settings.promotes, "Become the group's primary")->excludes("--primary");
    app.add_option("--advertise", advertised, "Where the other members reach this one, if not where it listens")
        ->type_name("HOST:PORT");
    add_number(
        app, "--lease-seconds", settings.lease_seconds, 1, 1 << 25,
        "How long it serves while cut off from its group; the default is " + std::to_string(settings.lease_seconds));
    app.add_option("--metrics", metrics, "Serve Prometheus's /metrics there, in plain HTTP")->type_name("HOST:PORT");
    add_number(app, "--drain-seconds", settings.drain_seconds, 1, 3600,
               "For running requests to end; the default is 10");
    add_limits(app, settings.limits);

    return run_program(app, argc, argv, [&] {
        settings.home = std::filesystem::absolute(emulator::Hsm::home_from_environment());
        for (const std::string& address : addresses) settings.listen.push_back(network::Address::parse(address));
        if (app.count("--primary") != 0) settings.primary = tcp_address(primary, "--primary");
        if (app.count("--metrics") != 0) settings.metrics = tcp_address(metrics, "--metrics");
        if (app.count("--advertise") != 0) settings.advertised = tcp_address(advertised, "--advertise");
        serve(settings);
        return 0;
    });
}

} // namespace
} // namespace clhsm::server

// NOLINTNEXTLINE(bugprone-exception-escape): only a slip in declaring the options above throws this far
int main(int argc, char** argv) { return clhsm::server::run_daemon(argc, argv); }

#include "network/server/daemon.h"

#include "emulator/settings/configuration.h"
#include "network/server/channel.h"
#include "network/server/endpoints.h"
#include "network/server/grpc_log.h"
#include "network/server/log.h"
#include "network/server/reporter.h"
#include "network/trust/authority.h"
#include "support/whole_file.h"

#include <openssl/crypto.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>

namespace clhsm::server {
namespace {

using namespace std::chrono_literals;

sigset_t prepare_process() {
    umask(077);
    OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr); // gRPC's threads may still be using it at the exit
    speed_up_locks();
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

// Tells the log and the balancers of each change.
void announce(const Condition& now, State before, Endpoints& endpoints) {
    if (now.state == before) return;
    endpoints.set_serving(now.is_serving());
    if (!now.is_serving()) {
        log(now.state == State::empty ? Level::warning : Level::error, "not-serving",
            {{"state", now.name()}, {"reason", now.reason}});
    } else if (before != State::starting) {
        log(Level::info, "serving");
    }
}

// For `clhsm status` on this home.
void note_addresses(const Settings& settings) try {
    std::string lines;
    for (const network::Address& address : settings.listen) lines += address.text() + "\n";
    write_whole_file(network::addresses_file(settings.home), bytes_of(lines), IfPresent::replace);
} catch (const std::runtime_error&) { // the home is not there yet, or is read-only
}

} // namespace

void serve(const Settings& settings) {
    const sigset_t stops = prepare_process();
    const ScopeExit last_lines(flush_log);
    Listener listener(settings.listen, settings.is_socket_for_group ? 0660 : 0600);
    host::Settings computing = host::Settings::from_environment();
    computing.limits = emulator::read_configuration(settings.home).limits;
    computing.log = [](std::string_view message) { log(Level::warning, "device", {{"reason", message}}); };
    const auto appliance =
        std::make_shared<emulator::Appliance>(settings.home, std::move(computing), emulator::Store::Mode::served);

    IdleWatch idle(settings.home, stops,
                   std::min<Periodic::Pause>(10s, Periodic::Pause(1000 * settings.lease_seconds / 8)));
    Metrics metrics;
    Accounts accounts(settings.home);
    accounts.reload();
    Lockouts lockouts(settings.home);
    Dispatcher dispatcher(appliance, settings.limits, metrics, lockouts);
    Group group(settings, appliance->store(), accounts, lockouts, metrics);
    StoreMonitor monitor(appliance->store(), dispatcher, idle);
    Admission admission(dispatcher, accounts, group, monitor, idle, settings.limits);
    UseRecorder recorder(*appliance, group.log_exchange(), 2 * settings.heartbeat(), idle);
    Reporter reporter(*appliance, dispatcher, accounts, lockouts, group, recorder, metrics);
    dispatcher.oversight = {[&](std::uint64_t promotion) { return admission.check_lease(promotion).error_message(); },
                            [&] { return reporter.status(); }};
    dispatcher.has_all_keys = [&] { return group.membership().is_primary(); };
    if (settings.metrics) metrics.expose(settings.metrics->text());
    State state = State::starting;
    reporter.report({state});
    Endpoints endpoints(settings, listener, dispatcher, admission, group);
    try {
        group.join(idle);
    } catch (const std::runtime_error&) {
        endpoints.drain(1s);
        throw;
    }

    const auto tell = [&] {
        const Condition now = admission.condition();
        reporter.report(now);
        announce(now, std::exchange(state, now.state), endpoints);
    };
    tell();
    note_addresses(settings);
    for (const network::Address& address : settings.listen)
        log(Level::info, "listening", {{"address", address.text()}});
    const auto wake = [&] {
        monitor.wake();
        group.wake();
        recorder.wake();
    };
    // The members of a group keep each other's leases alive, and so are never idle.
    const auto may_idle = [&] { return state == State::serving && group.membership().stands_alone(); };
    for (; idle.wait(may_idle(), wake); tell()) {
        accounts.reload_or_log(); // here too, since the group's thread may be waiting for the store
        endpoints.end_idle_streams();
    }
    reporter.report({State::draining});
    std::error_code ignored;
    std::filesystem::remove(network::addresses_file(settings.home), ignored);
    log(Level::info, "draining");
    endpoints.drain(std::chrono::seconds(settings.drain_seconds));
    lockouts.keep_file();
    log(Level::info, "stopped");
}

} // namespace clhsm::server

#include "bench/harness/measure.h"

#include "bench/meters/energy.h"
#include "bench/meters/utilisation.h"
#include "support/cores.h"
#include "support/handles.h"

#include <chrono>
#include <cmath>
#include <deque>
#include <fstream>
#include <map>
#include <utility>

namespace clhsm::bench {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

// OpenSSL's rate does not depend on the count, so it gets a part of a large batch.
constexpr std::size_t openssl_items_per_core = 8192;

double rate_of(std::size_t count, const std::function<void()>& work) {
    return static_cast<double>(count) / seconds_for(work);
}

// How far `work` raises the resident memory at its peak, if the system can tell.
std::optional<double> added_mib(const std::function<void()>& work) {
    const bool peak_is_reset = (std::ofstream("/proc/self/clear_refs") << "5" << std::flush).good();
    const std::optional<double> before = memory_mib("VmRSS:");
    work();
    const std::optional<double> peak = memory_mib("VmHWM:");
    if (!peak_is_reset || !before || !peak) return std::nullopt;
    return std::max(0.0, *peak - *before);
}

// Of each four runs, the middle two have the counted key, so that a drift cancels out.
void start_run(Workload& workload, const Plan& plan, std::size_t run) {
    if (plan.workload.weighs_counts) workload.use_counted_key(run % 4 == 1 || run % 4 == 2);
    workload.poison();
}

double cost_of_counts(std::span<const double> rates) {
    std::vector<double> costs;
    for (; rates.size() >= 4; rates = rates.subspan(4))
        costs.push_back(100 * (1 - (rates[1] + rates[2]) / (rates[0] + rates[3])));
    std::ranges::sort(costs);
    return median(costs);
}

void measure_batches(const client::TokenSession& session, Workload& workload, const Plan& plan, Measurement& result) {
    const auto run = [&](std::size_t count) {
        CLHSM_BATCH batch = workload.batch();
        batch.ulItemCount = count;
        session.module().check(session.module().batch().Run(session.handle(), &batch), "run a batch");
    };
    workload.poison();
    result.added_mib = added_mib([&] { run(result.count); });

    const std::size_t rival_count = std::min(result.count, openssl_items_per_core * usable_cores());
    const auto rival_rate = [&](const Peer& peer) {
        return rate_of(rival_count, [&] {
            on_all_cores(rival_count, [&](std::size_t begin, std::size_t end) {
                check_all(begin, end, peer.for_thread(), peer.name.c_str());
            });
        });
    };
    const std::vector<Peer> peers = plan.against_openssl ? workload.peers(rival_count) : std::vector<Peer>();
    const bool has_openssl = plan.against_openssl && workload.through_openssl();
    std::map<std::string, std::vector<double>> peer_rates;
    for (std::size_t i = 0; i < plan.runs; i++) {
        start_run(workload, plan, i);
        result.rates.push_back(rate_of(result.count, [&] { run(result.count); }));
        check_results(workload, result.count);
        result.checked += result.count;
        if (!plan.against_openssl) continue;
        if (has_openssl)
            result.openssl_rates.push_back(rival_rate({"OpenSSL", [&] { return workload.through_openssl(); }}));
        for (const Peer& peer : peers) peer_rates[peer.name].push_back(rival_rate(peer));
    }
    for (auto& [name, rates] : peer_rates) {
        std::ranges::sort(rates);
        result.more.emplace_back(name + "_per_second", std::round(median(rates)));
    }
    if (!plan.meters_energy) return;

    // The meters move only every few milliseconds or tenths of a second, so the batches run with no pause for checks.
    double items = 0;
    const std::optional<Energy> energy =
        energy_for(device_for(session, workload.batch(), result.count).starts_with("gpu"), [&] {
            workload.poison();
            for (double seconds = 0; seconds < 3; items += static_cast<double>(result.count))
                seconds += seconds_for([&] { run(result.count); });
        });
    check_results(workload, result.count);
    if (!energy) return;
    result.more.emplace_back("per_joule", items / energy->joules);
    result.energy_of = energy->parts;
}

// Where threads wait for each other. A share that gets no thread of its own comes late, so the wait has an end.
class Meeting {
public:
    explicit Meeting(std::size_t threads) : missing_(threads) {}

    void attend() {
        if (--missing_ == 0) all_here_.set_value();
        std::shared_future(future_).wait_until(given_up_at_);
    }

private:
    std::atomic<std::size_t> missing_;
    std::promise<void> all_here_;
    std::shared_future<void> future_ = all_here_.get_future();
    Clock::time_point given_up_at_ = Clock::now() + std::chrono::seconds(20);
};

// Each thread has a session of its own.
void measure_single_calls(const client::TokenSession& session, Workload& workload, const Plan& plan,
                          Measurement& result) {
    std::deque<client::TokenSession> sessions;
    std::vector<ItemCheck> module;
    std::vector<ItemCheck> openssl;
    for (std::size_t i = 0; i < plan.threads; i++) {
        module.push_back(
            workload.through_single_calls(sessions.emplace_back(session.module(), slot_of(session)).handle()));
        openssl.push_back(workload.through_openssl());
    }
    std::vector<double> latencies(result.count); // of the latest run
    const auto rate_through = [&](const std::vector<ItemCheck>& checks, const char* who) {
        // Starting a thousand threads takes longer than their calls would, and so does ending them.
        Meeting start(plan.threads);
        Meeting finish(plan.threads);
        std::vector<Clock::time_point> starts(plan.threads);
        std::vector<Clock::time_point> ends(plan.threads);
        on_threads(plan.threads, result.count, [&](std::size_t share, std::size_t begin, std::size_t end) {
            start.attend();
            const ScopeExit leave([&] { finish.attend(); });
            Clock::time_point last = starts[share] = Clock::now();
            for (std::size_t item = begin; item < end; item++) {
                check_all(item, item + 1, checks[share], who);
                const Clock::time_point before = std::exchange(last, Clock::now());
                latencies[item] = Seconds(last - before).count();
            }
            ends[share] = last;
        });
        return static_cast<double>(result.count) / Seconds(std::ranges::max(ends) - std::ranges::min(starts)).count();
    };
    std::vector<double> all_latencies;
    check_all(0, 1, module.front(), "the module");
    for (std::size_t i = 0; i < plan.runs; i++) {
        start_run(workload, plan, i);
        result.rates.push_back(rate_through(module, "the module"));
        all_latencies.insert(all_latencies.end(), latencies.begin(), latencies.end());
        if (workload.checks_calls_later()) check_results(workload, result.count);
        result.checked += result.count;
        if (plan.against_openssl && openssl.front()) result.openssl_rates.push_back(rate_through(openssl, "OpenSSL"));
    }
    std::ranges::sort(all_latencies);
    result.more = {{"p50_ms", 1000 * percentile(all_latencies, 500)},
                   {"p99_ms", 1000 * percentile(all_latencies, 990)}};
}

} // namespace

void check_all(std::size_t begin, std::size_t end, const ItemCheck& check, const char* who) {
    for (std::size_t item = begin; item < end; item++) {
        if (!check(item))
            throw std::runtime_error(std::string(who) + " gave a wrong result for item " + std::to_string(item));
    }
}

void check_results(const Workload& workload, std::size_t count, std::size_t first) {
    const ItemCheck is_right = [&](std::size_t item) { return workload.is_right(item); };
    const auto check = [&](std::size_t begin, std::size_t end) {
        check_all(first + begin, first + end, is_right, "the module");
    };
    return count < 4096 ? check(0, count) : on_all_cores(count, check);
}

std::string device_for(const client::TokenSession& session, CLHSM_BATCH batch, std::size_t count) {
    if (!session.module().has_batches()) return "another module";
    if (batch.pMechanism == nullptr) return "openssl";
    batch.ulItemCount = count;
    return session.device_for(batch);
}

bool warm_up_finds_gpu(const client::TokenSession& session, const CLHSM_BATCH& batch) {
    const client::Module& module = session.module();
    module.check(module.batch().WarmUp(session.handle(), &batch), "start the devices");
    return device_for(session, batch, usual_count(true)).starts_with("gpu");
}

CK_SLOT_ID slot_of(const client::TokenSession& session) {
    CK_SESSION_INFO info{};
    session.module().check(session.module()->C_GetSessionInfo(session.handle(), &info), "read a session");
    return info.slotID;
}

double seconds_for(const std::function<void()>& work) {
    const Clock::time_point start = Clock::now();
    work();
    return Seconds(Clock::now() - start).count();
}

std::unique_ptr<client::TokenSession> open_own_partition(const client::Module& module) {
    const ByteView pin = bytes_of(own_pin);
    if (!module.tokens().front().is_initialized())
        client::set_user_pin(module, client::initialize_token(module, "benchmark", pin), pin, pin);
    auto session = std::make_unique<client::TokenSession>(module, 0);
    session->login(CKU_USER, pin);
    return session;
}

double median(const std::vector<double>& sorted) {
    return (sorted.at((sorted.size() - 1) / 2) + sorted.at(sorted.size() / 2)) / 2;
}

double percentile(const std::vector<double>& sorted, std::size_t per_thousand) {
    return sorted.at((sorted.size() * per_thousand + 999) / 1000 - 1);
}

Measurement measure(const client::TokenSession& session, const WorkloadKind& kind, const Plan& plan) {
    if (plan.workload.weighs_counts && plan.runs < 4) throw std::runtime_error("--count-cost needs at least four runs");
    const bool single = plan.workload.single || !kind.has_batches;
    const std::unique_ptr<Workload> workload = kind.make(session, plan.workload);

    Measurement result;
    result.is_single = single;
    const std::size_t usual = single
                                  ? 1024 * plan.threads
                                  : usual_count(warm_up_finds_gpu(session, workload->batch())) / workload->smaller_by();
    if (plan.against_openssl && kind.has_batches && !workload->through_openssl() &&
        (single || workload->peers(0).empty()))
        throw std::runtime_error("this OpenSSL cannot do " + kind.name +
                                 "; ML-KEM, ML-DSA and SLH-DSA need version 3.5 or later, and Falcon needs liboqs");
    result.count = plan.workload.count != 0 ? plan.workload.count : usual;
    workload->generate(result.count);
    if (single) {
        measure_single_calls(session, *workload, plan, result);
    } else if (plan.rate != 0) {
        measure_stream(session, *workload, plan, result);
    } else if (plan.soak_items != 0) {
        measure_soak(session, *workload, plan, result);
    } else {
        measure_batches(session, *workload, plan, result);
    }
    if (plan.workload.weighs_counts) result.more.emplace_back("count_cost_percent", cost_of_counts(result.rates));
    // Asked last, so that a device that was set aside on the way is not named.
    if (result.device.empty()) result.device = device_for(session, workload->batch(), single ? 1 : result.count);
    std::sort(result.rates.begin(), result.rates.end());
    std::sort(result.openssl_rates.begin(), result.openssl_rates.end());
    return result;
}

} // namespace clhsm::bench

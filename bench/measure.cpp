#include "bench/measure.h"

#include "support/cores.h"

#include <chrono>
#include <fstream>

namespace clhsm::bench {
namespace {

// OpenSSL's rate does not depend on the count, so it gets a part of a large batch.
constexpr std::size_t openssl_items_per_core = 8192;
// Large enough to start a GPU, and small enough to set up only one of its queues.
constexpr std::size_t starting_items_per_core = 512;

double rate_of(std::size_t count, const std::function<void()>& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return static_cast<double>(count) / std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void check_all(std::size_t begin, std::size_t end, const ItemCheck& check, const char* who) {
    for (std::size_t item = begin; item < end; item++) {
        if (!check(item))
            throw std::runtime_error(std::string(who) + " gave a wrong result for item " + std::to_string(item));
    }
}

std::optional<double> memory_mib(std::string_view field) {
    std::ifstream status("/proc/self/status");
    std::string name;
    double kib = 0;
    while (status >> name) {
        if (name == field && status >> kib) return kib / 1024;
    }
    return std::nullopt;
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

std::string device_for(const client::Session& session, CLHSM_BATCH batch, std::size_t count) {
    const client::Module& module = session.module();
    if (!module.has_batches()) return "another module";
    batch.ulItemCount = count;
    Bytes name(1024);
    CK_ULONG size = name.size();
    module.check(module.batch().GetDevice(session.handle(), &batch, name.data(), &size), "choose a device");
    return std::string(text_of(ByteView(name).first(size)));
}

void measure_batches(const client::Session& session, Workload& workload, const Plan& plan, Measurement& result) {
    const auto run = [&](std::size_t count) {
        CLHSM_BATCH batch = workload.batch();
        batch.ulItemCount = count;
        session.module().check(session.module().batch().Run(session.handle(), &batch), "run a batch");
    };
    workload.poison();
    run(std::min(result.count, starting_items_per_core * usable_cores()));
    result.added_mib = added_mib([&] { run(result.count); });

    const std::size_t openssl_count = std::min(result.count, openssl_items_per_core * usable_cores());
    for (std::size_t i = 0; i < plan.runs; i++) {
        workload.poison();
        result.rates.push_back(rate_of(result.count, [&] { run(result.count); }));
        check_all(
            0, result.count, [&](std::size_t item) { return workload.is_right(item); }, "the module");
        result.checked += result.count;
        if (!plan.against_openssl) continue;
        result.openssl_rates.push_back(rate_of(openssl_count, [&] {
            on_all_cores(openssl_count, [&](std::size_t begin, std::size_t end) {
                check_all(begin, end, workload.through_openssl(), "OpenSSL");
            });
        }));
    }
}

void measure_single_calls(Workload& workload, const Plan& plan, Measurement& result) {
    const ItemCheck module = workload.through_single_calls();
    const ItemCheck openssl = workload.through_openssl();
    check_all(0, 1, module, "the module");
    for (std::size_t i = 0; i < plan.runs; i++) {
        result.rates.push_back(rate_of(result.count, [&] { check_all(0, result.count, module, "the module"); }));
        result.checked += result.count;
        if (plan.against_openssl)
            result.openssl_rates.push_back(
                rate_of(result.count, [&] { check_all(0, result.count, openssl, "OpenSSL"); }));
    }
}

} // namespace

double median(const std::vector<double>& sorted) {
    return (sorted.at((sorted.size() - 1) / 2) + sorted.at(sorted.size() / 2)) / 2;
}

Measurement measure(const client::Session& session, const WorkloadKind& kind, const Plan& plan) {
    constexpr std::size_t gpu_count = std::size_t{1} << 20;
    const bool single = plan.workload.single;
    const std::unique_ptr<Workload> workload = kind.make(session, plan.workload);

    Measurement result;
    result.count = plan.workload.count;
    if (result.count == 0)
        result.count = single                                                                 ? 1024
                       : device_for(session, workload->batch(), gpu_count).starts_with("gpu") ? gpu_count
                                                                                              : 65536;
    workload->generate(result.count);
    if (single) {
        measure_single_calls(*workload, plan, result);
    } else {
        measure_batches(session, *workload, plan, result);
    }
    // Asked last, so that a device that was set aside on the way is not named.
    result.device = device_for(session, workload->batch(), single ? 1 : result.count);
    std::sort(result.rates.begin(), result.rates.end());
    std::sort(result.openssl_rates.begin(), result.openssl_rates.end());
    return result;
}

} // namespace clhsm::bench

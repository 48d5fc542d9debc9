#include "host/scheduling/host_backends.h"

#include "host/backends/openssl_backend.h"
#include "host/cache/saved_tuning.h"
#include "host/core/example_batch.h"
#include "host/error.h"
#include "support/stack.h"

namespace clhsm::host {
namespace {

// These take about as long as testing the kernels and making their tables does.
constexpr std::size_t lone_calls_before_testing = 256;

// They take turns, so that both meet the same disturbances.
bool is_quicker_alone(Backend& one, Backend& other, const Pipeline& pipeline) {
    const KnownAnswers answers = pipeline.known_answers();
    const ExampleBatch example(*answers.operation, answers.examples, 1);
    std::array<Seconds, 2> best{Seconds::max(), Seconds::max()};
    for (std::size_t turn = 0; turn < 16; turn++) {
        const Clock::time_point start = Clock::now();
        (turn % 2 == 0 ? one : other).run_untested(example.batch());
        best.at(turn % 2) = std::min<Seconds>(best.at(turn % 2), Clock::now() - start);
    }
    return best[0] < best[1];
}

HostBackends::Member member_for(const std::shared_ptr<HostBackend>& backend, const Settings& settings,
                                bool is_allowed) {
    const std::string identity = host_identity() + '\n' + backend->name() + '\n' + backend->configuration() + '\n' +
                                 std::to_string(backend->threads()) +
                                 (settings.tuning.uses_ipsec_mb ? "" : " without ipsec-mb");
    const auto estimate = [backend](const Pipeline& pipeline, std::size_t count) {
        return backend->estimate(pipeline, count);
    };
    return {backend, std::make_unique<SpeedRecord>(settings.cache, identity, estimate), is_allowed};
}

} // namespace

HostBackends::HostBackends(const Settings& settings, ThreadPool& pool) : log_(settings.log) {
    const bool is_auto = settings.device == "auto";
    const bool has_native = is_auto || settings.forces_native();
    // With another device forced, the tuning is for that one, and may name lanes that the host kernels lack.
    Tuning tuning = has_native ? settings.tuning : Tuning();
    if (!tuning.form && tuning.lanes == 0) tuning = tuning.or_else(saved_tuning(settings.cache, host_identity()));
    tuning.threads = pool.size();
    tuning.uses_ipsec_mb = settings.tuning.uses_ipsec_mb;
    openssl() =
        member_for(std::make_shared<OpenSslBackend>(tuning, pool), settings, is_auto || settings.forces_openssl());
    native() =
        member_for(std::make_shared<NativeBackend>(tuning, pool, settings.tuning.key_tables), settings, has_native);
}

HostBackends::~HostBackends() {
    try {
        for (Member& member : members_) member.record->save();
    } catch (const std::exception&) {
        return; // only what has been measured is lost
    }
}

HostBackends::Entry& HostBackends::entry_for(const Pipeline& pipeline) {
    {
        const std::shared_lock lock(mutex_);
        if (const auto found = entries_.find(&pipeline); found != entries_.end()) return found->second;
    }
    const std::lock_guard lock(mutex_);
    return entries_[&pipeline];
}

HostBackend& HostBackends::for_lone_call(const Operation& operation) {
    const Pipeline* pipeline = operation.pipeline();
    // The kernels need more stack than OpenSSL does, and a program may have sized its threads for that.
    if (pipeline == nullptr || !native().backend->spreads_lone_items(*pipeline) || !stack_has_room(kernel_stack_size))
        return *openssl().backend;
    Entry& entry = entry_for(*pipeline);
    if (!entry.is_tested && ++entry.lone_calls == lone_calls_before_testing) fit_for(*pipeline);
    return *(entry.has_quicker_kernels ? native() : openssl()).backend;
}

const std::vector<HostBackends::Member*>& HostBackends::fit_for(const Pipeline& pipeline) {
    Entry& entry = entry_for(pipeline);
    if (entry.is_tested) return entry.fit;
    // One thread at a time, or they would spoil each other's timings.
    const std::lock_guard testing(testing_);
    if (entry.is_tested) return entry.fit;
    std::vector<Member*> fit;
    for (Member& member : members_) {
        if (!member.is_allowed || (!fit.empty() && fit.back()->backend->uses_kernels_for(pipeline))) continue;
        if (const std::string& fault = member.backend->self_test(pipeline); !fault.empty()) {
            const std::string reason = self_test_failure(member.backend->name(), pipeline, fault);
            if (&member == &openssl() || fit.empty()) throw DeviceError(reason);
            log_(reason);
            continue;
        }
        // One quick item would show only the time for setting up.
        const double items = std::clamp(Seconds(64e-6) / pipeline.costs.openssl_time, 1.0, 64.0);
        member.record->calibrate(*member.backend, pipeline, static_cast<std::size_t>(items), Seconds(0.001));
        fit.push_back(&member);
    }
    entry.has_quicker_kernels = native().backend->spreads_lone_items(pipeline) && fit.size() == members_.size() &&
                                is_quicker_alone(*native().backend, *openssl().backend, pipeline);
    entry.fit = std::move(fit);
    entry.is_tested = true;
    return entry.fit;
}

} // namespace clhsm::host

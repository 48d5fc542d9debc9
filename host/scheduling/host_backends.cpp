#include "host/scheduling/host_backends.h"

#include "host/backends/openssl_backend.h"
#include "host/cache/saved_tuning.h"
#include "host/error.h"

namespace clhsm::host {
namespace {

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

const std::vector<HostBackends::Member*>& HostBackends::fit_for(const Pipeline& pipeline) {
    {
        const std::shared_lock lock(mutex_);
        if (const auto found = fit_.find(&pipeline); found != fit_.end()) return found->second;
    }
    // One thread at a time, or they would spoil each other's timings.
    const std::lock_guard testing(testing_);
    if (const auto found = fit_.find(&pipeline); found != fit_.end()) return found->second;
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
    const std::lock_guard lock(mutex_);
    return fit_[&pipeline] = std::move(fit);
}

} // namespace clhsm::host

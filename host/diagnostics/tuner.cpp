#include "host/diagnostics/tuner.h"

#include "host/error.h"
#include "host/operations/suci.h"
#include "host/scheduling/device_supervisor.h"
#include "host/scheduling/host_backends.h"

#include <cmath>

namespace clhsm::host {
namespace {

constexpr std::size_t most_trial_items = std::size_t{1} << 20;
constexpr Seconds long_enough(0.04);

std::vector<Tuning> varied(const Tuning& base, std::size_t Tuning::*member, std::initializer_list<std::size_t> values) {
    std::vector<Tuning> others;
    for (const std::size_t value : values) {
        if (value != base.*member) others.emplace_back(base).*member = value;
    }
    return others;
}

} // namespace

Tuning search_tunings(const Candidate& candidate, const Trial& trial) {
    constexpr double clearly = 1.03;
    Tuning best;
    double best_speed = 0;
    std::string fault = "it has no kernels";
    const auto try_all = [&](const std::vector<Tuning>& tunings) {
        for (const Tuning& tuning : tunings) {
            try {
                const double speed = trial(tuning);
                if (speed <= clearly * best_speed) continue;
                best = tuning;
                best_speed = speed;
            } catch (const DeviceError& error) {
                fault = error.what();
            }
        }
    };

    std::vector<Tuning> builds = candidate.builds();
    for (Tuning& build : builds) build.group = candidate.device ? candidate.device->usual_group() : 0;
    try_all(builds);
    if (best_speed == 0) throw DeviceError(fault);
    if (!candidate.device) return best;
    try_all(candidate.device->is_cpu ? varied(best, &Tuning::lanes, {1, 2, 4, 8})
                                     : varied(best, &Tuning::lanes, {1, 2}));
    try_all(candidate.device->is_cpu ? varied(best, &Tuning::group, {4, 16})
                                     : varied(best, &Tuning::group, {32, 64, 256}));
    const std::size_t chunk = candidate.device->usual_chunk();
    if (!candidate.device->is_cpu) try_all(varied(best, &Tuning::chunk, {chunk / 2, 2 * chunk}));
    return best;
}

double try_tuning(const Candidate& candidate, Settings settings, const Tuning& tuning) {
    settings.tuning = tuning;
    ThreadPool pool;
    const std::shared_ptr<Backend> backend = candidate.make(settings, pool);
    double product = 1;
    for (const Pipeline* pipeline : {&suci_a_pipeline, &suci_b_pipeline}) {
        if (const std::string fault = backend->find_fault(*pipeline); !fault.empty()) throw DeviceError(fault);
        double of_largest = 0;
        time_batches(*backend, *pipeline, most_trial_items, long_enough,
                     [&](std::size_t count, Seconds best) { of_largest = static_cast<double>(count) / best.count(); });
        product *= of_largest;
    }
    return std::sqrt(product);
}

SpeedRecord::Summary record_speed(const Candidate& candidate, const Settings& settings, const Pipeline& pipeline) {
    const auto measure = [&](Backend& backend, SpeedRecord& record) {
        if (const std::string fault = backend.find_fault(pipeline); !fault.empty()) throw DeviceError(fault);
        record.calibrate(backend, pipeline, most_trial_items, long_enough);
        record.save();
        return record.summary(pipeline).value();
    };
    if (candidate.device) {
        DeviceSupervisor supervisor(*candidate.device, settings, nullptr);
        return measure(*supervisor.backend(), supervisor.record());
    }
    ThreadPool pool(settings.host_threads());
    HostBackends host(settings, pool);
    const HostBackends::Member& member = candidate.kind == "openssl" ? host.openssl() : host.native();
    return measure(*member.backend, *member.record);
}

} // namespace clhsm::host

#include "host/diagnostics/candidates.h"

#include "host/backends/native_backend.h"
#include "host/backends/opencl_backend.h"
#include "host/backends/openssl_backend.h"
#include "host/cache/saved_tuning.h"
#include "host/error.h"
#include "host/threads/background.h"
#include "support/text.h"

namespace clhsm::host {

std::string Candidate::identity() const { return device ? device->identity() : host_identity(); }

std::shared_ptr<Backend> Candidate::make(const Settings& settings, ThreadPool& pool) const {
    if (device) return OpenClBackend::create(*device, settings);
    if (kind == "openssl") return std::make_shared<OpenSslBackend>(settings.tuning, pool);
    return std::make_shared<NativeBackend>(settings.tuning.or_else(saved_tuning(settings.cache, identity())), pool);
}

std::vector<Tuning> Candidate::builds() const {
    std::vector<Tuning> all;
    if (kind == "native") {
        for (const NativeBuild& build : runnable_native_builds()) all.push_back({build.target.form, build.lanes});
    } else if (device) {
        if (device->has_doubles) all.push_back({FieldForm::f64, device->usual_lanes()});
        all.push_back({FieldForm::i32, device->usual_lanes()});
    }
    return all;
}

std::vector<Candidate> find_candidates(std::string_view wanted, const EngineLimits& limits) {
    watch_for_exit();
    std::vector<Candidate> all{{0, "openssl"}, {1, "native"}};
    const auto is_unwanted = [&](const Candidate& one) {
        return !wanted.empty() && wanted != one.kind && parse_number(wanted) != one.index;
    };
    if (wanted.empty() || std::all_of(all.begin(), all.end(), is_unwanted)) {
        for (const cl::Device& device : cl::find_devices(limits.start_timeout()))
            all.push_back({all.size(), device.kind(), device});
    }
    std::erase_if(all, is_unwanted);
    if (all.empty())
        throw DeviceError("there is no device " + in_quotes(wanted) + "; `clhsm devices` lists what there is");
    return all;
}

} // namespace clhsm::host

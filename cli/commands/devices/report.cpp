// `clhsm report`.
#include "cli/commands/devices/survey.h"
#include "cli/output/list_filter.h"
#include "host/diagnostics/kernel_resources.h"
#include "host/error.h"
#include "support/text.h"

namespace clhsm::cli {
namespace {

void print_resources(const Candidate& candidate, const host::Settings& settings, const Pipelines& pipelines) {
    if (!candidate.device) return;
    const host::cl::Device& device = *candidate.device;
    print("It has " + with_commas(static_cast<double>(device.memory_size >> 20)) + " MiB of " +
          (device.shares_memory ? "the host's" : "its own") + " memory, and takes chunks of " +
          with_commas(static_cast<double>(device.usual_chunk())) + " items by default.\n");
    Rows rows;
    for (const host::Tuning& build : candidate.builds()) {
        for (const host::KernelResources& kernel : host::kernel_resources(device, settings, build, pipelines))
            rows.push_back({build.text(), kernel.name, kernel.private_bytes, kernel.largest_group, kernel.wave});
    }
    print_listing({"tuning", "kernel", "private_bytes", "largest_group", "wave"}, rows, false);
}

// A part that fails says why, and the others still run.
bool report_on(const Candidate& candidate, const host::Settings& settings, const Pipelines& pipelines) {
    const Checks checks = check_in_full(candidate, settings, pipelines);
    print_checks(candidate, checks);
    bool is_good = checks.failed.empty();
    const auto attempt = [&](const std::string& what, const std::function<void()>& part) {
        try {
            part();
        } catch (const host::DeviceError& error) {
            print("Could not " + what + ": " + error.what() + "\n");
            is_good = false;
        }
    };
    print("\n");
    attempt("describe its kernels", [&] { print_resources(candidate, settings, pipelines); });
    print("\n");
    if (candidate.kind != "openssl")
        attempt("tune it",
                [&] { print("Saved " + choose_tuning(candidate, checks.name, settings, std::cout) + ".\n"); });
    print("\n");
    Rows speeds;
    for (const host::Pipeline* pipeline : pipelines) {
        if (!checks.failed.contains(pipeline))
            attempt("time " + std::string(pipeline->name),
                    [&] { add_speeds(speeds, {}, candidate, settings, *pipeline); });
    }
    if (!speeds.empty()) print_listing({"operation", "latency_us", "per_second"}, speeds, false);
    return is_good;
}

} // namespace

ExitStatus report(const DeviceOptions& options) {
    const host::Settings settings = survey_settings();
    const Pipelines pipelines = chosen_pipelines(options);
    const std::vector<Candidate> candidates =
        host::find_candidates(options.device.empty() ? "gpu" : options.device, settings.limits);
    ExitStatus status = all_good;
    print(describe_system() + "\n");
    for (const Candidate& candidate : candidates) {
        if (!report_on(candidate, settings, pipelines)) status = some_refused;
    }
    print_verdict(status);
    return status;
}

} // namespace clhsm::cli

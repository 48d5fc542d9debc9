#include "cli/commands/devices/survey.h"

#include "cli/output/list_filter.h"
#include "emulator/settings/configuration.h"
#include "host/cache/saved_tuning.h"
#include "host/diagnostics/thorough_test.h"
#include "host/diagnostics/tuner.h"
#include "host/error.h"
#include "host/operations/catalogue.h"
#include "support/paths.h"

#include <sys/utsname.h>

namespace clhsm::cli {
namespace {

std::size_t whole(double number) { return static_cast<std::size_t>(std::llround(number)); }

} // namespace

host::Settings survey_settings() {
    return {.limits = emulator::read_configuration(clhsm_home()).limits, .cache = host::default_cache_directory()};
}

Pipelines chosen_pipelines(const DeviceOptions& options) {
    Pipelines chosen = host::all_pipelines();
    std::erase_if(chosen, [&](const host::Pipeline* one) { return !one->name.starts_with(options.operation); });
    if (chosen.empty()) throw std::runtime_error("no operation's name starts with " + in_quotes(options.operation));
    return chosen;
}

std::string choose_tuning(const Candidate& candidate, const std::string& name, const host::Settings& settings,
                          std::ostream& trials) {
    const host::Tuning best = host::search_tunings(candidate, [&](const host::Tuning& tuning) {
        trials << name << ", " << tuning.text() << ": " << std::flush;
        try {
            const double speed = host::try_tuning(candidate, settings, tuning);
            trials << with_commas(speed) << " a second\n";
            return speed;
        } catch (const host::DeviceError& error) {
            trials << error.what() << '\n';
            throw;
        }
    });
    if (!host::save_tuning(settings.cache, candidate.identity(), best))
        throw std::runtime_error("cannot write to " + in_quotes(settings.cache.string()) +
                                 "; CLHSM_CACHE names another folder");
    return best.text();
}

std::string describe_system() {
    utsname system{};
    uname(&system);
    return std::string("clhsm " CLHSM_VERSION " on ") + system.sysname + " " + system.machine + ", " +
           std::to_string(usable_cores()) + " cores";
}

std::string describe_driver(const Candidate& candidate) {
    if (!candidate.device) return candidate.identity();
    return candidate.device->driver + "; " + std::to_string(candidate.device->compute_units) + " compute units";
}

void add_speeds(Rows& rows, const std::vector<Cell>& start, const Candidate& candidate, const host::Settings& settings,
                const host::Pipeline& pipeline) {
    const Activity activity("Timing " + std::string(pipeline.name));
    const auto [latency, per_second] = host::record_speed(candidate, settings, pipeline);
    std::vector<Cell>& row = rows.emplace_back(start);
    row.insert(row.end(), {std::string(pipeline.name), whole(latency.count() * 1e6), whole(per_second)});
}

Checks check_in_full(const Candidate& candidate, host::Settings settings, const Pipelines& pipelines) {
    host::ThreadPool pool;
    Checks checks;
    for (const host::Tuning& build : candidate.kind == "openssl" ? std::vector<host::Tuning>(1) : candidate.builds()) {
        settings.tuning = build;
        for (const host::Pipeline* pipeline : pipelines) {
            // Each starts afresh, so that one that hangs does not take the others with it.
            const auto backend = candidate.make(settings, pool);
            checks.name = backend->name();
            const Activity activity("Testing " + std::string(pipeline->name) + " on " + checks.name);
            const host::TestResult result = host::test_thoroughly(*backend, *pipeline);
            if (!result.fault.empty()) checks.failed.insert(pipeline);
            checks.rows.push_back({build.text(), std::string(pipeline->name), result.items,
                                   result.fault.empty() ? Cell(whole(result.per_second)) : Cell(),
                                   result.fault.empty() ? "passed" : "failed: " + result.fault});
        }
    }
    return checks;
}

void print_checks(const Candidate& candidate, const Checks& checks) {
    print("\n" + std::to_string(candidate.index) + ": " +
          (candidate.device ? checks.name : std::string(candidate.kind)) + " (" + describe_driver(candidate) + ")\n");
    print_listing({"tuning", "operation", "checked", "per_second", "result"}, checks.rows, false);
}

void print_verdict(ExitStatus status) {
    print(status == all_good ? "\nAll passed.\n"
                             : "\nSome failed. A device gets no work that it fails its known answers for.\n");
}

} // namespace clhsm::cli

// `clhsm devices`, `tune`, `selftest` and `report`. They leave out CLHSM_DEVICE and CLHSM_TUNING, being the commands
// for finding out what those can be.
#include "cli/commands/devices.h"
#include "cli/output/list_filter.h"
#include "cli/output/listing.h"
#include "emulator/settings/configuration.h"
#include "host/cache/saved_tuning.h"
#include "host/diagnostics/kernel_resources.h"
#include "host/diagnostics/thorough_test.h"
#include "host/diagnostics/tuner.h"
#include "host/error.h"
#include "host/operations/catalogue.h"
#include "support/paths.h"

#include <sys/utsname.h>

#include <iostream>
#include <set>

namespace clhsm::cli {
namespace {

using host::Candidate;
using Pipelines = std::vector<const host::Pipeline*>;
using Rows = std::vector<std::vector<Cell>>;

host::Settings survey_settings() {
    return {.limits = emulator::read_configuration(clhsm_home()).limits, .cache = host::default_cache_directory()};
}

// A line on a terminal, for as long as this lives.
class Activity {
public:
    explicit Activity(const std::string& text) {
        if (is_shown_) std::cerr << text << "; the first time builds its kernels";
    }
    Activity(const Activity&) = delete;
    Activity& operator=(const Activity&) = delete;
    ~Activity() {
        if (is_shown_) std::cerr << "\r\x1b[K";
    }

private:
    bool is_shown_ = isatty(STDERR_FILENO) == 1;
};

std::size_t whole(double number) { return static_cast<std::size_t>(std::llround(number)); }

Pipelines chosen_pipelines(const DeviceOptions& options) {
    Pipelines chosen = host::all_pipelines();
    std::erase_if(chosen, [&](const host::Pipeline* one) { return !one->name.starts_with(options.operation); });
    if (chosen.empty()) throw std::runtime_error("no operation's name starts with " + in_quotes(options.operation));
    return chosen;
}

std::string known_answer_verdict(host::Backend& backend) {
    for (const host::Pipeline* pipeline : host::all_pipelines()) {
        if (const std::string fault = backend.find_fault(*pipeline); !fault.empty())
            return "failed " + std::string(pipeline->name) + ": " + fault;
    }
    return "passed";
}

Cell tuning_in_use(host::Backend& backend) {
    try {
        return backend.configuration();
    } catch (const host::DeviceError&) {
        return {}; // the self-test gives the reason
    }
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

// Adds the operation, its latency and its rate to a copy of `start`.
void add_speeds(Rows& rows, const std::vector<Cell>& start, const Candidate& candidate, const host::Settings& settings,
                const host::Pipeline& pipeline) {
    const Activity activity("Timing " + std::string(pipeline.name));
    const auto [latency, per_second] = host::record_speed(candidate, settings, pipeline);
    std::vector<Cell>& row = rows.emplace_back(start);
    row.insert(row.end(), {std::string(pipeline.name), whole(latency.count() * 1e6), whole(per_second)});
}

struct Checks {
    std::string name;
    Rows rows;
    std::set<const host::Pipeline*> failed;
};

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

ExitStatus devices(const DeviceOptions& options) {
    const host::Settings settings = survey_settings();
    host::ThreadPool pool;
    Rows rows;
    for (const Candidate& candidate : host::find_candidates({}, settings.limits)) {
        const auto backend = candidate.make(settings, pool);
        const Activity activity("Testing " + backend->name());
        rows.push_back({candidate.index, std::string(candidate.kind), backend->name(), tuning_in_use(*backend),
                        known_answer_verdict(*backend)});
    }
    print_listing({"index", "backend", "name", "tuning", "self_test"}, rows, options.json);
    return all_good;
}

ExitStatus tune(const DeviceOptions& options) {
    const host::Settings settings = survey_settings();
    const Pipelines pipelines = chosen_pipelines(options);
    host::ThreadPool pool;
    ExitStatus status = all_good;
    Rows rows;
    for (const Candidate& candidate : host::find_candidates(options.device, settings.limits)) {
        const std::string name = candidate.make(settings, pool)->name();
        try {
            const std::string tuning =
                candidate.kind == "openssl" ? "" : choose_tuning(candidate, name, settings, std::cerr);
            for (const host::Pipeline* pipeline : pipelines)
                add_speeds(rows, {candidate.index, name, tuning}, candidate, settings, *pipeline);
        } catch (const host::DeviceError& error) {
            std::cerr << "clhsm: " << name << " cannot be tuned: " << error.what() << '\n';
            status = some_refused;
        }
    }
    print_listing({"index", "name", "tuning", "operation", "latency_us", "per_second"}, rows, options.json);
    return status;
}

ExitStatus selftest(const DeviceOptions& options) {
    const host::Settings settings = survey_settings();
    const Pipelines pipelines = chosen_pipelines(options);
    ExitStatus status = all_good;
    const std::vector<Candidate> candidates = host::find_candidates(options.device, settings.limits);
    Rows all;
    if (!options.json) print(describe_system() + "\n");
    for (const Candidate& candidate : candidates) {
        const Checks checks = check_in_full(candidate, settings, pipelines);
        if (!checks.failed.empty()) status = some_refused;
        if (!options.json) print_checks(candidate, checks);
        for (const std::vector<Cell>& row : checks.rows) {
            all.push_back({describe_system(), candidate.index, checks.name, describe_driver(candidate)});
            all.back().insert(all.back().end(), row.begin(), row.end());
        }
    }
    if (options.json) {
        print_listing({"system", "index", "name", "driver", "tuning", "operation", "checked", "per_second", "result"},
                      all, true);
    } else {
        print_verdict(status);
    }
    return status;
}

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

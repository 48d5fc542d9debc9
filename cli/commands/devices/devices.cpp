// `clhsm devices`, `tune` and `selftest`.
#include "cli/commands/devices/survey.h"
#include "cli/output/list_filter.h"
#include "host/error.h"
#include "host/operations/catalogue.h"

namespace clhsm::cli {
namespace {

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

} // namespace clhsm::cli

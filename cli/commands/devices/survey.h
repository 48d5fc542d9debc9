// What the verbs for devices share. They leave out CLHSM_DEVICE and CLHSM_TUNING, being the commands for finding out
// what those can be.
#pragma once

#include "cli/commands/devices/devices.h"
#include "cli/output/listing.h"
#include "host/diagnostics/candidates.h"

#include <unistd.h>

#include <iostream>
#include <set>

namespace clhsm::cli {

using host::Candidate;
using Pipelines = std::vector<const host::Pipeline*>;
using Rows = std::vector<std::vector<Cell>>;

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

struct Checks {
    std::string name;
    Rows rows;
    std::set<const host::Pipeline*> failed;
};

host::Settings survey_settings();
Pipelines chosen_pipelines(const DeviceOptions& options);
std::string describe_system();
std::string describe_driver(const Candidate& candidate);

// Tries each, saves the best, and returns it as text.
std::string choose_tuning(const Candidate& candidate, const std::string& name, const host::Settings& settings,
                          std::ostream& trials);
// Adds the operation, its latency and its rate to a copy of `start`.
void add_speeds(Rows& rows, const std::vector<Cell>& start, const Candidate& candidate, const host::Settings& settings,
                const host::Pipeline& pipeline);

Checks check_in_full(const Candidate& candidate, host::Settings settings, const Pipelines& pipelines);
void print_checks(const Candidate& candidate, const Checks& checks);
void print_verdict(ExitStatus status);

} // namespace clhsm::cli

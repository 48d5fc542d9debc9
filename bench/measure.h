#pragma once

#include "bench/workload.h"

namespace clhsm::bench {

struct Plan {
    WorkloadOptions workload; // a count of zero is chosen to suit the device
    std::size_t runs = 20;
    bool against_openssl = false;
    std::size_t threads = 1; // of single calls
};

struct Measurement {
    std::string device;
    std::size_t count = 0;
    std::size_t checked = 0;   // results of timed runs, all of them right
    std::vector<double> rates; // one for each run, in ascending order
    std::vector<double> openssl_rates;
    std::optional<double> added_mib;
    bool is_single = false;
    std::vector<std::pair<std::string, double>> more{}; // named with their units
};

double median(const std::vector<double>& sorted);

// Throws if any result is wrong.
Measurement measure(const client::Session& session, const WorkloadKind& kind, const Plan& plan);

// Fills a token with keys. Then it times opening that token, from C_Initialize to the first search's answer, and
// searches by id and by label. The module must not be in use.
Measurement measure_objects(const std::filesystem::path& module_path, const Plan& plan);

double seconds_for(const std::function<void()>& work);

// A partition in CLHSM_HOME, which must be a temporary one, with its user logged in.
std::unique_ptr<client::Session> open_own_partition(const client::Module& module);

} // namespace clhsm::bench

#pragma once

#include "bench/workload.h"

namespace clhsm::bench {

struct Plan {
    WorkloadOptions workload; // a count of zero is chosen to suit the device
    std::size_t runs = 20;
    bool against_openssl = false;
};

struct Measurement {
    std::string device;
    std::size_t count = 0;
    std::size_t checked = 0;   // results of timed runs, all of them right
    std::vector<double> rates; // one for each run, in ascending order
    std::vector<double> openssl_rates;
    std::optional<double> added_mib;
};

double median(const std::vector<double>& sorted);

// Throws if any result is wrong.
Measurement measure(const client::Session& session, const WorkloadKind& kind, const Plan& plan);

} // namespace clhsm::bench

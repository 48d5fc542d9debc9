#pragma once

#include "host/backends/backend.h"

namespace clhsm::host {

struct TestResult {
    std::size_t items = 0; // that came out right
    std::string fault{};
    double per_second = 0; // in the largest batch
};

// The known answers, and then fresh items against OpenSSL in batches of sizes around the back end's boundaries.
TestResult test_thoroughly(Backend& backend, const Pipeline& pipeline);

} // namespace clhsm::host

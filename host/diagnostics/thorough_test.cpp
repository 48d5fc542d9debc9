#include "host/diagnostics/thorough_test.h"

#include "host/backends/opencl_backend.h"
#include "host/core/example_batch.h"
#include "host/error.h"

#include <set>

namespace clhsm::host {

TestResult test_thoroughly(Backend& backend, const Pipeline& pipeline) {
    TestResult result{.fault = backend.find_fault(pipeline)};
    if (!result.fault.empty()) return result;

    std::set<std::size_t> sizes{1, 7, 8, 9, 63, 64, 127, 128, 129, 1025};
    if (const auto* device = dynamic_cast<const OpenClBackend*>(&backend))
        sizes.insert({device->chunk_items() + 1, 2 * device->items_under_way(pipeline) + 1});
    // An odd number of distinct items, so that a result in the wrong place shows.
    const KnownAnswers fresh = pipeline.fresh_examples(509);
    try {
        for (const std::size_t size : sizes) {
            const ExampleBatch batch(*fresh.operation, fresh.examples, size);
            const Clock::time_point start = Clock::now();
            backend.run_untested(batch.batch());
            result.per_second = static_cast<double>(size) / Seconds(Clock::now() - start).count();
            result.fault = batch.first_fault();
            if (!result.fault.empty()) break;
            result.items += size;
        }
    } catch (const DeviceError& error) {
        result.fault = error.what();
    }
    return result;
}

} // namespace clhsm::host

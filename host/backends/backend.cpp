#include "host/backends/backend.h"

#include "host/core/example_batch.h"
#include "host/error.h"

#include <mutex>

namespace clhsm::host {

const std::string& Backend::self_test(const Pipeline& pipeline) {
    {
        const std::shared_lock lock(mutex_);
        if (const auto found = faults_.find(&pipeline); found != faults_.end()) return found->second;
    }
    // A build can take seconds, and other pipelines must not wait for it. Two threads may both run the test.
    std::string fault = find_fault(pipeline);
    const std::lock_guard lock(mutex_);
    return faults_.emplace(&pipeline, std::move(fault)).first->second;
}

std::string Backend::find_fault(const Pipeline& pipeline) {
    try {
        const KnownAnswers answers = pipeline.known_answers();
        const ExampleBatch examples(*answers.operation, answers.examples,
                                    std::max(answers.examples.size(), self_test_items(pipeline)));
        run_untested(examples.batch());
        std::string fault = examples.first_fault();
        for (const Example& example : answers.examples) {
            if (!fault.empty() || !spreads_lone_items(pipeline)) break;
            const ExampleBatch alone(*answers.operation, {&example, 1}, 1);
            run_untested(alone.batch());
            fault = alone.first_fault();
        }
        return fault;
    } catch (const DeviceError& error) {
        return error.what();
    }
}

void Backend::require_fit(const Pipeline& pipeline) {
    if (const std::string& fault = self_test(pipeline); !fault.empty())
        throw DeviceError(self_test_failure(name(), pipeline, fault));
}

void Backend::run(const Batch& batch) {
    if (batch.count == 0) return;
    if (const Pipeline* pipeline = batch.operation->pipeline()) require_fit(*pipeline);
    run_untested(batch);
}

} // namespace clhsm::host

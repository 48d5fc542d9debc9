#include "host/core/examples.h"
#include "host/native/builds.h"
#include "host/operations/suci.h"
#include "tests/opencl/side_channels/coverage.h"
#include "tests/support/catch.h"

#include <sstream>

namespace clhsm::test {

TEST_CASE("Each pipeline's examples are of an operation that it describes", "[host]") {
    for (const host::Pipeline* pipeline : host::all_pipelines()) {
        INFO(pipeline->name);
        for (const host::KnownAnswers& answers : {pipeline->known_answers(), pipeline->fresh_examples(2)}) {
            const host::Operation& operation = *answers.operation;
            CHECK((operation.pipeline() == pipeline && operation.format() == pipeline->format));
            CHECK(operation.columns().data() == pipeline->columns.data());
            REQUIRE(answers.examples.size() >= 2);
            CHECK(answers.examples.front().inputs.size() == pipeline->columns.size());
        }
    }
}

TEST_CASE("A kernel that reads secrets and is in no listed pipeline is named", "[host]") {
    const auto uncovered_without = [](const host::Pipeline* left_out) {
        Coverage coverage;
        for (const host::Pipeline* pipeline : host::all_pipelines()) {
            if (pipeline != left_out && pipeline->has_secrets()) coverage.add(*pipeline);
        }
        std::ostringstream log;
        const bool is_complete = coverage.is_complete({"READS_NO_SECRET", "HOST_ONLY"}, log);
        CHECK(is_complete == log.str().empty());
        return log.str();
    };
    CHECK(uncovered_without(nullptr) == std::string());
    CHECK_HAS(uncovered_without(&host::suci_b_pipeline), "p256_agree is unaccounted for");
}

TEST_CASE("Every kernel has a build for each target that this processor runs", "[host]") {
    for (const host::Kernel* kernel : host::all_kernels()) {
        for (const host::NativeBuild& wanted : host::runnable_native_builds()) {
            INFO(kernel->name);
            CHECK(kernel->build_for(wanted.target).target.instructions == wanted.target.instructions);
        }
    }
    for (const host::NativeBuild& wanted : host::runnable_native_builds())
        CHECK(host::suci_a_pipeline.stages[0].kernel->build_for(wanted.target).target.form == wanted.target.form);
}

} // namespace clhsm::test

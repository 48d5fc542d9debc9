// The one table of back ends that the kernels' tests run on.
#pragma once

#include "host/backends/backend.h"
#include "host/core/examples.h"

#include <optional>

namespace clhsm::test {

struct TestBackend {
    std::string label;
    std::shared_ptr<host::Backend> backend;
    // The sizes at which it starts a new group of lanes, shared inversion, work-group, chunk or round of chunks.
    std::vector<std::size_t> boundaries;
};

// OpenSSL, every native build that this processor runs, and both field forms on every OpenCL device.
// CLHSM_TEST_BACKEND limits them to one kind, such as gpu, and CLHSM_TEST_FIELD the devices to one form.
const std::vector<TestBackend>& all_backends();

// The doubles with one lane, and the integers as Intel's GPUs get them, on each CPU runtime. They take long to build,
// so only the tests of the fields themselves run there.
const std::vector<TestBackend>& other_gpu_forms();

// For operations that have no kernels, whatever CLHSM_TEST_BACKEND says.
const TestBackend& host_backend();

// Runs the examples, repeated up to `count` items if that is given, and checks every result.
void check_on(const TestBackend& target, const host::Operation& operation, std::span<const host::Example> examples,
              std::optional<std::size_t> count = std::nullopt);
void check_everywhere(const host::Operation& operation, std::span<const host::Example> examples);
// The same for one of tests/opencl/kernels that gives only verdicts.
void check_test_kernel(const host::Kernel& kernel, std::span<const host::Example> examples,
                       std::optional<std::size_t> count = std::nullopt);

} // namespace clhsm::test

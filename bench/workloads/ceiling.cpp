#include "bench/workloads/ceiling.h"

#include "bench/harness/device.h"
#include "host/opencl/launcher.h"

#include <cmath>

namespace clhsm::bench {
namespace {

namespace cl = host::cl;

constexpr std::size_t chains = 8;
constexpr std::size_t steps_in_turn = 16;
constexpr double words_in_three_doubles = 6;

// The chains are independent, so none waits. Every work-item has the same operands, which the compiler cannot know.
constexpr const char* source = R"(
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define EACH(i, n) _Pragma("unroll") for (int i = 0; i < n; i++)
#define PROBE(name, addend) \
    kernel void name(global const double *given, global double *results, uint turns) { \
        double a[8], b[8], c[8], sum = 0; \
        given += get_global_id(0) >> 31; \
        EACH(k, 8) a[k] = given[k], b[k] = given[k + 8], c[k] = given[k + 16]; \
        _Pragma("unroll 1") while (turns--) EACH(step, 16) EACH(k, 8) a[k] = fma(a[k], b[k], addend); \
        EACH(k, 8) sum += a[k]; \
        results[get_global_id(0)] = sum; \
    }
PROBE(two_operands, 1.0)
PROBE(three_operands, c[k])
)";
constexpr host::Kernel two_operands{"two_operands", source, {}};
constexpr host::Kernel three_operands{"three_operands", source, {}};

using Operands = std::array<double, 3 * chains>;

// So near to 1 that a chain never settles, and its end shows that every step was made.
Operands make_operands() {
    Operands operands{};
    for (std::size_t i = 0; i < operands.size(); i++) operands.at(i) = 1 - 0x1p-30 * static_cast<double>(i + 1);
    return operands;
}

double expected_sum(const Operands& operands, std::size_t steps, bool has_addends) {
    double sum = 0;
    for (std::size_t k = 0; k < chains; k++) {
        const double addend = has_addends ? operands.at(2 * chains + k) : 1;
        double value = operands.at(k);
        for (std::size_t step = 0; step < steps; step++) value = std::fma(value, operands.at(chains + k), addend);
        sum += value;
    }
    return sum;
}

} // namespace

Measurement measure_ceiling(const Plan& plan) {
    const cl::Device device = opencl_device("ceiling");
    if (!device.has_doubles) throw std::runtime_error("ceiling needs a device with doubles");
    const cl::Context context = cl::create_context(device.id);
    const cl::Queue queue = cl::create_queue(context.get(), device.id);
    cl::Programs programs(device, context.get(), host::BinaryCache({}));
    cl::Launcher launcher(queue.get(), programs);
    const auto buffer_of = [&](std::span<double> values) {
        return cl::create<cl::Buffer>("allocate device memory", clCreateBuffer, context.get(),
                                      cl_mem_flags{CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR}, values.size_bytes(),
                                      values.data());
    };

    Measurement result;
    result.device = std::string(device.kind()) + ": " + device.name;
    result.count = device.compute_units * device.usual_group() * 16;
    const cl_uint turns = 4096;
    const auto steps = static_cast<double>(turns * steps_in_turn * chains * result.count);
    Operands operands = make_operands();
    const cl::Buffer given = buffer_of(operands);
    const auto rates_of = [&](const host::Kernel& kernel) {
        const double expected = expected_sum(operands, turns * steps_in_turn, &kernel == &three_operands);
        std::vector<double> rates;
        for (std::size_t run = 0; run <= plan.runs; run++) {
            std::vector<double> sums(result.count);
            const cl::Buffer results = buffer_of(sums);
            const double seconds = seconds_for([&] {
                launcher.launch(kernel, {host::FieldForm::f64, 1, device.usual_group()}, sums.size(), given.get(),
                                results.get(), turns);
                cl::check(clFinish(queue.get()), "run a kernel");
            });
            cl::check(clEnqueueReadBuffer(queue.get(), results.get(), CL_TRUE, 0, std::span(sums).size_bytes(),
                                          sums.data(), 0, nullptr, nullptr),
                      "copy from the device");
            check_all(
                0, sums.size(), [&](std::size_t item) { return sums[item] == expected; }, "the device");
            if (run == 0) continue; // which included the build
            rates.push_back(steps / seconds);
            result.checked += sums.size();
        }
        std::sort(rates.begin(), rates.end());
        return rates;
    };
    result.rates = rates_of(two_operands);
    result.more = {
        {"register_words_per_second", std::round(words_in_three_doubles * median(rates_of(three_operands)))}};
    return result;
}

} // namespace clhsm::bench

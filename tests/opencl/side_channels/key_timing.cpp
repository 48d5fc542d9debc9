// A fixed-against-random-key test of how long kernels take. Usage: key-timing DEVICE [BATCHES [NAME...]], where
// DEVICE is gpu, cpu or an OpenCL device's index from `clhsm devices`, and the names are those of the only pipelines to
// time. It is run by hand, since it needs a quiet machine.
//
// Each batch draws its class at random: a key that is nearly all zeros, or a random one. Welch's t compares the two
// classes' times, whole and without their slowest tenth and half. A planted leak shows what size of leak it can see.
#include "host/core/example_batch.h"
#include "host/diagnostics/candidates.h"
#include "host/opencl/runtime.h"
#include "host/operations/suci.h"
#include "support/text.h"
#include "tests/opencl/side_channels/coverage.h"
#include "tests/planted_kernels.h"

#include <cmath>
#include <deque>
#include <iomanip>
#include <iostream>
#include <random>

namespace {

using namespace clhsm;
using namespace clhsm::host;

constexpr double threshold = 4.5;
constexpr std::size_t keys_in_class = 256;
// On a device that has teams of work-items, only the first of these gets them.
constexpr std::size_t small_batch = 63;
constexpr std::size_t larger_batch = 95;
// Which of the fresh examples is timed. That packet has 519 bytes, under keys of the class and not the published one.
constexpr ByFormat<std::size_t> timed_example{.columns = 0, .packets = 14};

// The kernels of the batch under way. The device's own clock times them, since the host's threads would add
// far more noise.
std::vector<cl_event>& launches() {
    static std::vector<cl_event> events;
    return events;
}

double take_kernel_microseconds() {
    if (launches().empty()) throw std::runtime_error("that is no OpenCL device");
    cl_ulong nanoseconds = 0;
    for (cl_event event : std::exchange(launches(), {})) {
        std::array<cl_ulong, 2> times{};
        for (const cl_uint end : {0U, 1U})
            cl::check(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START + end, sizeof(cl_ulong), &times.at(end),
                                              nullptr),
                      "time a kernel");
        nanoseconds += times[1] - times[0];
        clReleaseEvent(event);
    }
    return static_cast<double>(nanoseconds) / 1000;
}

// The real operation, perhaps with the planted stage after its own.
class Timed final : public Operation {
public:
    Timed(KnownAnswers answers, const Pipeline& pipeline, std::size_t batch_size)
        : answers_(std::move(answers)),
          pipeline_(pipeline),
          batch_(pipeline.format == ChunkFormat::columns ? *this : *answers_.operation,
                 std::span(answers_.examples).subspan(timed_example[pipeline.format], 1), batch_size) {}

    Admission admit(const Inputs& inputs) const override { return answers_.operation->admit(inputs); }
    // With no spot check, which would add OpenSSL's time.
    std::shared_ptr<Worker> worker() const override { return nullptr; }
    const Pipeline* pipeline() const override { return &pipeline_; }
    Secret kernel_key() const override { return answers_.operation->kernel_key(); }

    double microseconds_on(Backend& backend) {
        batch_.reset();
        backend.run_untested(batch_.batch());
        if (const std::string fault = batch_.first_fault(); !fault.empty()) throw std::runtime_error(fault);
        return take_kernel_microseconds();
    }

private:
    KnownAnswers answers_;
    const Pipeline& pipeline_;
    ExampleBatch batch_;
};

struct Difference {
    double microseconds = 0;
    double t = 0;
};

Difference compare(const std::array<std::vector<double>, 2>& times, double longest) {
    std::array<double, 2> means{};
    double variance = 0;
    for (std::size_t side = 0; side < 2; side++) {
        std::vector<double> kept = times.at(side);
        std::erase_if(kept, [&](double time) { return time > longest; });
        const auto count = static_cast<double>(kept.size());
        for (const double time : kept) means.at(side) += time / count;
        for (const double time : kept) variance += std::pow(time - means.at(side), 2) / (count - 1) / count;
    }
    return {means[1] - means[0], (means[1] - means[0]) / std::sqrt(variance)};
}

// True if the classes differ.
bool shows_leak(Backend& backend, const Pipeline& real, bool is_planted, std::size_t batches,
                std::size_t batch_size = small_batch) {
    std::vector<Stage> stages(real.stages.begin(), real.stages.end());
    if (is_planted) stages.push_back({&kernels::planted_leak});
    Pipeline pipeline = real;
    pipeline.stages = stages;
    std::deque<Timed> prepared; // the classes take turns, so that neither has memory of its own
    for (std::size_t number = 0; number < 2 * keys_in_class; number++)
        prepared.emplace_back(
            real.fresh_examples(timed_example[real.format] + 1, number % 2 == 0 ? Keys::sparse : Keys::random),
            pipeline, batch_size);
    for (Timed& one : prepared) one.microseconds_on(backend);

    std::mt19937_64 random(std::random_device{}());
    std::array<std::vector<double>, 2> times;
    std::vector<double> all;
    for (std::size_t batch = 0; batch < batches; batch++) {
        const std::size_t number = random() % prepared.size();
        all.push_back(times.at(number % 2).emplace_back(prepared[number].microseconds_on(backend)));
    }
    std::sort(all.begin(), all.end());
    Difference largest;
    for (const std::size_t kept : {all.size(), all.size() * 9 / 10, all.size() / 2}) {
        const Difference difference = compare(times, all[kept - 1]);
        if (!(std::abs(difference.t) <= std::abs(largest.t))) largest = difference;
    }
    std::cout << real.name << ", " << batch_size << " items" << (is_planted ? " with a planted leak" : "") << std::fixed
              << std::setprecision(3) << ": median " << all[all.size() / 2] << " us, difference "
              << largest.microseconds << " us, t = " << largest.t << '\n'
              << std::flush;
    return !(std::abs(largest.t) < threshold);
}

} // namespace

// The linker sends the library's calls here.
extern "C" {
decltype(clCreateCommandQueue) __real_clCreateCommandQueue;
decltype(clEnqueueNDRangeKernel) __real_clEnqueueNDRangeKernel;

cl_command_queue __wrap_clCreateCommandQueue(cl_context context, cl_device_id device,
                                             cl_command_queue_properties properties, cl_int* code) {
    return __real_clCreateCommandQueue(context, device, properties | CL_QUEUE_PROFILING_ENABLE, code);
}

cl_int __wrap_clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
                                     const size_t* items, const size_t* group, cl_uint waits, const cl_event* wait_list,
                                     cl_event* /*event*/) {
    return __real_clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, items, group, waits, wait_list,
                                         &launches().emplace_back());
}
}

int main(int argc, char** argv) try {
    const std::size_t batches = argc >= 3 ? parse_number(argv[2]).value_or(0) : 20000;
    if (argc < 2 || batches < 100) throw std::runtime_error("usage: key-timing DEVICE [BATCHES, from 100 [NAME...]]");
    const Settings settings = Settings::from_environment();
    ThreadPool pool;
    const auto backend = find_candidates(argv[1], settings.limits).front().make(settings, pool);
    std::cout << backend->name() << ", " << backend->configuration() << '\n';
    std::set<std::string_view> names(argv + std::min(argc, 3), argv + argc);
    const bool takes_all = names.empty();
    bool has_leak = false;
    test::Coverage coverage;
    for (const Pipeline* pipeline : all_pipelines()) {
        if (!pipeline->has_secrets()) continue;
        coverage.add(*pipeline);
        if (!takes_all && names.erase(pipeline->name) == 0) continue;
        const auto rejects = [](const Stage& stage) { return stage.kernel->declared("SHOWS_REJECTIONS").has_value(); };
        if (std::ranges::any_of(pipeline->stages, rejects)) {
            std::cout << pipeline->name << ": not timed, since its time shows its rejection sampling\n";
        } else {
            has_leak |= shows_leak(*backend, *pipeline, false, batches);
            if (backend->spreads_lone_items(*pipeline))
                has_leak |= shows_leak(*backend, *pipeline, false, batches, larger_batch);
        }
    }
    if (!names.empty()) throw std::runtime_error("no pipeline with secrets is named " + in_quotes(*names.begin()));
    if (!coverage.is_complete({"READS_NO_SECRET", "HOST_ONLY"})) throw std::runtime_error("a kernel was passed over");
    if (!shows_leak(*backend, suci_a_pipeline, true, batches))
        throw std::runtime_error("the planted leak was not seen, so this says little");
    return has_leak ? 1 : 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
}

#include "tests/support/backends.h"

#include "host/backends/native_backend.h"
#include "host/backends/opencl_backend.h"
#include "host/backends/openssl_backend.h"
#include "host/core/example_batch.h"
#include "host/operations/suci.h"
#include "tests/support/catch.h"

namespace clhsm::test {
namespace {

using namespace host;

struct Table {
    ThreadPool pool;
    std::vector<TestBackend> backends;

    explicit Table(void (Table::*fill)()) { (this->*fill)(); }

    static bool is_wanted(std::string_view kind) {
        const std::string_view only = environment("CLHSM_TEST_BACKEND");
        return only.empty() || only == kind;
    }

    void add(const std::shared_ptr<Backend>& backend, std::vector<std::size_t> boundaries) {
        if (is_wanted(backend->kind()))
            backends.push_back({backend->name() + " " + backend->configuration(), backend, std::move(boundaries)});
    }

    void add_opencl(cl::Device device, FieldForm form, std::size_t lanes, const std::string& definitions = {}) {
        if (device.is_cpu && lanes == 1) device.definitions = " -DNO_STACK=1" + device.definitions + definitions;
        device.name += definitions;
        if (!is_wanted(device.is_cpu ? "cpu" : "gpu") || (form == FieldForm::f64 && !device.has_doubles)) return;
        if (!environment("CLHSM_TEST_FIELD").empty() && environment("CLHSM_TEST_FIELD") != name_of(form)) return;
        // A CPU gets small chunks, to keep the sizes around them quick. A GPU runs as it does in use.
        Tuning tuning =
            device.is_cpu ? Tuning{.form = form, .lanes = lanes, .chunk = 200, .threads = 2} : Tuning{.form = form};
        // A simulator takes most of a second for an item. It gets a GPU's code, in groups that could race.
        const bool is_simulated = device.name.starts_with("Oclgrind");
        if (is_simulated) tuning = {.form = form, .lanes = 1, .group = 2, .chunk = 18, .threads = 1};
        const auto backend = OpenClBackend::create(
            device, {.tuning = tuning, .limits = {.device_timeout = Seconds(60)}, .cache = default_cache_directory()});
        const cl::Shape shape = backend->shape();
        const std::size_t shared = shape.lanes * shape.shared_inversion;
        if (is_simulated) return add(backend, {shape.group, backend->chunk_items() - 1});
        add(backend, {shape.lanes, shared, shape.lanes * shape.group, shared * shape.group, backend->chunk_items() - 1,
                      backend->items_under_way(suci_a_pipeline)});
    }

    void add_other_gpu_forms() {
        for (const cl::Device& device : cl::find_devices()) {
            if (!device.is_cpu) continue;
            add_opencl(device, FieldForm::f64, 1);
            add_opencl(device, FieldForm::i32, 1, " -DFOR_INTEL=1");
        }
    }

    void add_all() {
        add(std::make_shared<OpenSslBackend>(Tuning(), pool), {8, 16});
        // For packets the first uses intel-ipsec-mb, if that is here.
        if (make_ipsec_mb()) add(std::make_shared<OpenSslBackend>(Tuning{.uses_ipsec_mb = false}, pool), {8});
        for (const NativeBuild& build : runnable_native_builds()) {
            add(std::make_shared<NativeBackend>(
                    Tuning{.form = build.target.form, .lanes = build.lanes, .chunk = 48, .threads = 2}, pool),
                {build.lanes, 2UL * build.lanes, 16, 48, 96});
        }
        for (const cl::Device& device : cl::find_devices()) {
            add_opencl(device, FieldForm::f64, 0);
            // With one lane, a CPU runs the scalar code that GPUs get.
            add_opencl(device, FieldForm::i32, 1);
        }
    }
};

class LoneKernel final : public Operation {
public:
    LoneKernel(const Kernel& kernel, std::size_t columns) : stage_{&kernel}, pipeline_{kernel.name, {&stage_, 1}} {
        pipeline_.columns = std::span(public_columns<max_columns>).first(columns);
    }

    Admission admit(const Inputs& /*inputs*/) const override { return {}; }
    std::shared_ptr<Worker> worker() const override { return nullptr; }
    const Pipeline* pipeline() const override { return &pipeline_; }

private:
    Stage stage_;
    Pipeline pipeline_;
};

} // namespace

const std::vector<TestBackend>& all_backends() {
    static const Immortal<Table> table(&Table::add_all);
    REQUIRE(!table->backends.empty());
    return table->backends;
}

const std::vector<TestBackend>& other_gpu_forms() {
    static const Immortal<Table> table(&Table::add_other_gpu_forms);
    return table->backends;
}

const TestBackend& host_backend() {
    static Immortal<ThreadPool> pool;
    static const Immortal<TestBackend> host(
        TestBackend{"OpenSSL", std::make_shared<OpenSslBackend>(Tuning(), *pool), {}});
    return *host;
}

void check_on(const TestBackend& target, const Operation& operation, std::span<const Example> examples,
              std::optional<std::size_t> count) {
    INFO(target.label);
    REQUIRE(!examples.empty());
    const ExampleBatch batch(operation, examples, count.value_or(examples.size()));
    target.backend->run(batch.batch());
    CHECK(batch.first_fault() == std::string());
    if (count || operation.pipeline() == nullptr || !target.backend->spreads_lone_items(*operation.pipeline())) return;
    for (const Example& example : examples) check_on(target, operation, {&example, 1}, 1);
}

void check_everywhere(const Operation& operation, std::span<const Example> examples) {
    for (const TestBackend& target : all_backends()) check_on(target, operation, examples);
}

void check_test_kernel(const Kernel& kernel, std::span<const Example> examples, std::optional<std::size_t> count) {
    REQUIRE(!examples.empty());
    const LoneKernel operation(kernel, examples.front().inputs.size());
    for (const TestBackend& target : all_backends()) {
        if (target.backend->kind() == "openssl") continue;
        INFO(target.label);
        const ExampleBatch batch(operation, examples, count.value_or(examples.size()));
        target.backend->run_untested(batch.batch());
        CHECK(batch.first_fault() == std::string());
    }
}

} // namespace clhsm::test

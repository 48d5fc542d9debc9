// Requests that their callers do not wait for, and calls that are gathered.
#include "host/core/example_batch.h"
#include "host/engine.h"
#include "host/error.h"
#include "support/cores.h"
#include "tests/opencl/cases.h"
#include "tests/support/catch.h"

#include <deque>
#include <future>

namespace clhsm::test {
namespace {

using namespace host;

// Profile A, but each run says that it has begun and then waits at a gate.
class Gated final : public EciesDecrypt {
public:
    explicit Gated(ByteView key) : EciesDecrypt(EcKey::from_private(Curve::x25519, key), {}) {}

    const Pipeline* pipeline() const override { return &suci_a_pipeline; }
    const void* identity() const override { return this; }
    Secret kernel_key() const override {
        runs++;
        runs.notify_all();
        is_open.wait(false);
        return suci_operation(Scheme::profile_a, key().private_value()).kernel_key();
    }

    void open() {
        is_open = true;
        is_open.notify_all();
    }

    mutable std::atomic<int> runs{0};
    std::atomic<bool> is_open{false};
};

struct Requests {
    reference::Random random = seeded(5);
    Bytes key = random_bytes(random, 32);
    Gated operation{key};
    std::vector<Example> examples = random_sucis(Scheme::profile_a, key, sizes_up_to(20), random);
    std::deque<ExampleBatch> batches;
    std::atomic<int> done{0};
    std::unique_ptr<Engine> engine;

    Requests() { examples.push_back({{Bytes(3)}, Status::bad_length}); }
    ~Requests() { operation.open(); }

    // The first request holds the only thread at the gate.
    void start(const EngineLimits& limits = {}) {
        engine = std::make_unique<Engine>(Settings{.device = "native", .tuning = {.threads = 1}, .limits = limits});
        submit(operation, examples, 1);
        operation.runs.wait(0);
    }

    void submit(const Operation& kind, std::span<const Example> items, std::size_t count,
                const std::atomic<bool>* is_dropped = nullptr) {
        engine->submit({batches.emplace_back(kind, items, count).batch(),
                        [this](const std::exception_ptr& failure) { done += failure ? 1000 : 1; }, is_dropped});
    }

    void finish() {
        operation.open();
        engine.reset();
    }
};

} // namespace

TEST_CASE_METHOD(Requests, "Requests that pile up run as one, and those of another key apart", "[host]") {
    const Bytes other_key = random_bytes(random, 32);
    const SuciDecrypt other = suci_operation(Scheme::profile_a, other_key);
    const auto others = random_sucis(Scheme::profile_a, other_key, sizes_up_to(5), random);
    const std::span<const Example> all = examples;
    // The budget lets a slow build gather as much as a fast one.
    start({.latency_budget = Seconds(60)});
    for (const std::size_t first : {3UL, 20UL, 4UL, 19UL, 0UL}) {
        submit(operation, all.subspan(first), first % 4);
        submit(other, others, 3);
    }
    finish();
    CHECK((done == 11 && operation.runs == 2));
    for (const ExampleBatch& batch : batches) CHECK(batch.first_fault() == std::string());
}

TEST_CASE_METHOD(Requests, "A full queue refuses at once, and a dropped request never runs", "[host]") {
    const std::atomic<bool> is_dropped{true};
    start({.queue_items = 10});
    submit(operation, examples, 9, &is_dropped);
    CHECK_THROWS_AS(submit(operation, examples, 1), Overloaded);
    finish();
    CHECK((done == 2 && operation.runs == 1));
    CHECK((batches[1].batch().statuses[0] == UINT32_MAX && batches[2].batch().statuses[0] == UINT32_MAX));
}

TEST_CASE_METHOD(Requests, "Nothing joins a queue that is already over its latency budget", "[host]") {
    start({.latency_budget = Seconds(0.001)});
    submit(operation, examples, 1);
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    CHECK_HAS(thrown_by([&] { submit(operation, examples, 1); }), "latency_budget_ms");
    finish();
    CHECK(done == 2);
}

TEST_CASE_METHOD(Requests, "A lone call runs on its own thread while the pool is stuck", "[host]") {
    start();
    const SuciDecrypt free = suci_operation(Scheme::profile_a, key);
    const ExampleBatch lone(free, examples, 1);
    engine->run(lone.batch());
    CHECK((lone.first_fault().empty() && done == 0));
}

TEST_CASE_METHOD(Requests, "Many threads' single calls are gathered, and each gets its own answer", "[host]") {
    engine = std::make_unique<Engine>(Settings{.device = "native"});
    operation.open();
    const Clock::time_point limit = Clock::now() + std::chrono::minutes(4);
    std::atomic<int> calls{0};
    std::vector<std::future<std::string>> faults;
    for (std::size_t caller = 0; caller < 16 * usable_cores(); caller++) {
        faults.push_back(std::async(std::launch::async, [&, caller] {
            ExampleBatch one(operation, std::span(examples).subspan(caller % 20), 1);
            do {
                one.reset();
                engine->run(one.batch());
            } while (one.first_fault().empty() && ++calls < operation.runs + 200 && Clock::now() < limit);
            return one.first_fault();
        }));
    }
    for (auto& fault : faults) CHECK(fault.get() == std::string());
    CHECK(calls > operation.runs + 100);
}

TEST_CASE_METHOD(Requests, "Without threads a request is done before it returns", "[host]") {
    operation.open();
    engine = std::make_unique<Engine>(Settings{.may_start_threads = false});
    submit(operation, examples, 30);
    CHECK((done == 1 && batches[0].first_fault().empty()));
}

} // namespace clhsm::test

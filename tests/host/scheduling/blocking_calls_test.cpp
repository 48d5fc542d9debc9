#include "host/backends/native_backend.h"
#include "host/core/example_batch.h"
#include "host/error.h"
#include "host/operations/suci.h"
#include "host/scheduling/core_gathering.h"
#include "host/scheduling/gathering_policy.h"
#include "support/handles.h"
#include "support/shares.h"
#include "support/striped.h"
#include "tests/support/catch.h"

namespace clhsm::test {
namespace {

using namespace host;

void move_to(std::size_t core) {
    cpu_set_t one{};
    CPU_SET(core, &one);
    sched_setaffinity(0, sizeof one, &one);
}

// Runs `call` so often on each of 40 threads, all on one core.
void on_one_core(std::size_t calls, const std::function<void(std::size_t)>& call) {
    const auto core = static_cast<std::size_t>(sched_getcpu());
    std::async(std::launch::async, [&] {
        move_to(core);
        on_threads(40, 40 * calls, [&](std::size_t /*share*/, std::size_t begin, std::size_t end) {
            for (std::size_t number = begin; number < end; number++) call(number);
        });
    }).get();
}

} // namespace

TEST_CASE("Threads on one core share batches, and each gets its own result under its own key", "[host]") {
    const std::array keys{suci_a_pipeline.fresh_examples(9), suci_a_pipeline.fresh_examples(9)};
    ThreadPool pool;
    NativeBackend backend({.threads = 1}, pool);
    std::atomic<std::size_t> shared{0};
    std::atomic<std::size_t> wrong{0};
    CoreGathering gathering([&](const Batch& batch) {
        shared += batch.count > 1 ? 1 : 0;
        wrong += batch.count > CoreGathering::most_calls ? 1 : 0;
        backend.run_untested(batch);
    });
    on_one_core(15, [&](std::size_t number) {
        const KnownAnswers& key = keys.at(number % 2);
        const ExampleBatch one(*key.operation, {&key.examples[number % key.examples.size()], 1}, 1);
        gathering.run(one.batch());
        wrong += one.first_fault().empty() ? 0 : 1;
    });
    CHECK(wrong == 0);
    CHECK(shared > 0);
}

TEST_CASE("A shared batch's failure reaches every caller in it", "[host]") {
    const KnownAnswers answers = suci_a_pipeline.known_answers();
    CoreGathering gathering([](const Batch& /*batch*/) { throw DeviceError("it has gone"); });
    std::atomic<std::size_t> told{0};
    on_one_core(5, [&](std::size_t /*number*/) {
        const ExampleBatch one(*answers.operation, answers.examples, 1);
        told += attempt([&] { gathering.run(one.batch()); }) ? 1 : 0;
    });
    CHECK(told == 200);
}

TEST_CASE("Single calls are queued only while that serves more of them", "[host]") {
    using namespace std::chrono_literals;
    GatheringPolicy policy;
    Clock::time_point now = Clock::now();
    std::uint32_t made = 0;
    // The share of ten seconds' calls that were queued, where a queued one takes so long and another 100 us.
    const auto queued_share = [&](Clock::duration queued_time) {
        std::array<double, 2> calls{};
        for (const Clock::time_point end = now + 10s; now < end;) {
            const bool is_queued = policy.way_for(now, ++made) == Gathering::in_queue;
            calls.at(is_queued ? 1 : 0)++;
            now += is_queued ? queued_time : 100us;
        }
        return calls[1] / (calls[0] + calls[1]);
    };
    CHECK(queued_share(200us) < 0.03);
    CHECK(queued_share(50us) > 0.85);
    CHECK(queued_share(200us) < 0.15);
}

TEST_CASE("A crowd comes to be served in whichever way completes the most calls", "[host]") {
    GatheringPolicy policy;
    Clock::time_point now = Clock::now();
    std::uint32_t calls = UINT32_MAX - 5000;
    for (const Gathering best : {Gathering::in_queue, Gathering::none, Gathering::on_cores, Gathering::none}) {
        int spent_well = 0;
        for (int millisecond = 0; millisecond < 20000; millisecond++) {
            const bool is_best = policy.way_for(now += std::chrono::milliseconds(1), calls) == best;
            calls += is_best ? 120 : 100;
            spent_well += is_best ? 1 : 0;
        }
        CHECK(spent_well > 17000);
    }
}

TEST_CASE("A slow start or a lull does not cost the best way its place", "[host]") {
    GatheringPolicy policy;
    Clock::time_point now = Clock::now();
    std::uint32_t calls = 0;
    int spent_otherwise = 0;
    for (int millisecond = 0; millisecond < 20000; millisecond++) {
        const bool is_best = policy.way_for(now += std::chrono::milliseconds(1), calls) == Gathering::on_cores;
        if (millisecond % 170 >= 60) calls += is_best ? 200 : 100;
        spent_otherwise += is_best ? 0 : 1;
    }
    // The trials alone take 40 ms of every 1.28 s.
    CHECK(spent_otherwise < 700);
}

TEST_CASE("A thread's stripe follows its core, but not while it holds a lock for reading", "[host]") {
    cpu_set_t allowed{};
    REQUIRE(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
    std::map<std::size_t, std::size_t> core_of_stripe;
    for (std::size_t core = 0; core < CPU_SETSIZE; core++) {
        if (CPU_ISSET(core, &allowed)) core_of_stripe.emplace(core % stripe_count, core);
    }
    if (core_of_stripe.size() < 2) SKIP_TEST("a thread can move only between two cores");
    const ScopeExit move_back([&] { sched_setaffinity(0, sizeof allowed, &allowed); });
    const auto stripe_on = [](std::size_t core) {
        move_to(core);
        for (int use = 0; use < 100; use++) this_threads_stripe();
        return this_threads_stripe();
    };

    const auto [first, first_core] = *core_of_stripe.begin();
    const auto [last, last_core] = *core_of_stripe.rbegin();
    CHECK(stripe_on(first_core) == first);
    ReadMostlyMutex mutex;
    std::shared_lock reading(mutex);
    CHECK(stripe_on(last_core) == first);
    reading.unlock();
    CHECK(stripe_on(last_core) == last);
}

} // namespace clhsm::test

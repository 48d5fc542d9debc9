// The scheduler's decisions, on made-up speeds and a made-up clock.
#include "host/backends/openssl_backend.h"
#include "host/core/example_batch.h"
#include "host/diagnostics/tuner.h"
#include "host/error.h"
#include "host/operations/catalogue.h"
#include "host/operations/suci.h"
#include "host/scheduling/occupancy.h"
#include "host/scheduling/plan.h"
#include "host/scheduling/round.h"
#include "host/scheduling/split.h"
#include "support/temporary_directory.h"
#include "tests/opencl/cases.h"
#include "tests/support/catch.h"

namespace clhsm::test {
namespace {

using namespace host;
using namespace std::chrono_literals;

Offer offer_of(std::size_t processor, double latency, double per_second, double delay = 0) {
    return {[=](std::size_t count) { return Seconds(latency + static_cast<double>(count) / per_second); },
            Seconds(delay), processor};
}

// For each offer, its share in hundredths.
std::vector<long> shares_of(const std::vector<Offer>& offers, std::size_t count, const HostCosts& host = {8}) {
    std::vector<long> shares(offers.size());
    std::size_t total = 0;
    for (const Part& part : divide(offers, count, host)) {
        shares.at(part.offer) = std::lround(100.0 * static_cast<double>(part.count) / static_cast<double>(count));
        total += part.count;
    }
    CHECK(total == count);
    return shares;
}

bool is_near(double value, double expected) { return std::abs(value - expected) < expected * 0.01; }

using Shares = std::vector<long>;

} // namespace

TEST_CASE("Small work stays on the host, and large work is shared by speed", "[host]") {
    const std::vector offers{offer_of(0, 0, 1e5), offer_of(1, 1e-3, 1e5), offer_of(2, 1e-3, 2e5)};
    CHECK(shares_of(offers, 50) == Shares{100, 0, 0});
    CHECK(shares_of(offers, 1000003) == Shares{25, 25, 50});
}

TEST_CASE("Beside a much faster GPU the host only feeds it, where a second GPU of that speed would help", "[host]") {
    for (const std::size_t count : {16384U, 131072U, 1048576U})
        CHECK(shares_of({offer_of(0, 0, 2e6), offer_of(1, 1e-3, 2e7)}, count, {16}) == Shares{0, 100});
    CHECK(shares_of({offer_of(2, 0, 2e6), offer_of(1, 1e-3, 2e7)}, 1 << 20, {16}) == Shares{9, 91});
}

TEST_CASE("A batch of malformed items says nothing of a back end's speed", "[host]") {
    ThreadPool pool;
    OpenSslBackend backend({.threads = 1}, pool);
    SpeedRecord record({}, "test",
                       [&](const Pipeline& pipeline, std::size_t count) { return backend.estimate(pipeline, count); });
    Occupancy occupancy(1);
    const KnownAnswers answers = suci_a_pipeline.known_answers();
    const auto is_timed_on = [&](const Example& example) {
        BackendChoices choices;
        choices.add({record, occupancy, &backend}, suci_a_pipeline, Clock::now());
        const ExampleBatch items(*answers.operation, {&example, 1}, 40);
        REQUIRE(run_round(items.batch(), 0, choices, std::array{Part{0, 40, 1}}, {}));
        CHECK(items.first_fault() == std::string());
        return record.summary(suci_a_pipeline).has_value();
    };
    CHECK(!is_timed_on({{Bytes(3)}, Status::bad_length}));
    CHECK(is_timed_on(answers.examples.front()));
}

TEST_CASE("A processor under two runtimes counts once, at its better speed", "[host]") {
    const std::vector offers{offer_of(0, 0, 1e5), offer_of(0, 0, 3e5), offer_of(1, 1e-3, 1e5), offer_of(1, 1e-3, 5e4)};
    CHECK(shares_of(offers, 1 << 20) == Shares{0, 75, 25, 0});

    const auto view = [](std::uintptr_t platform, cl_uint vendor, std::optional<cl_uint> bus, std::size_t units) {
        cl::Device device;
        device.platform =
            reinterpret_cast<cl_platform_id>(platform); // NOLINT(performance-no-int-to-ptr): only compared
        device.vendor = vendor;
        device.bus = bus;
        device.compute_units = units;
        device.is_cpu = vendor == 0;
        return device;
    };
    std::vector devices{view(1, 0, {}, 8),  view(2, 0, {}, 8),  view(3, 7, 10, 60), view(3, 7, 11, 60),
                        view(4, 7, 11, 30), view(5, 7, {}, 60), view(5, 7, {}, 12), view(6, 9, 10, 60)};
    cl::number_processors(devices);
    std::vector<std::size_t> processors(devices.size());
    std::transform(devices.begin(), devices.end(), processors.begin(),
                   [](const cl::Device& one) { return one.processor; });
    CHECK(processors == std::vector<std::size_t>{0, 0, 1, 2, 2, 1, 3, 4});
}

TEST_CASE("The host stays out where it adds little, and keeps cores to feed a GPU", "[host]") {
    CHECK(shares_of({offer_of(0, 0, 6e5), offer_of(1, 7e-4, 4e7)}, 1 << 20) == Shares{0, 100});
    const std::vector offers{offer_of(0, 0, 4e7 / 3), offer_of(1, 0, 1e7)};
    CHECK(shares_of(offers, 1 << 20, {8, Seconds(201e-9)}) == Shares{50, 50});
    CHECK(divide(offers, 1 << 20, {8, Seconds(201e-9)}).front().threads == 6);
    CHECK(divide(offers, 1 << 20, {.threads = 8, .feeding = Seconds(201e-9), .feeders = 5}).front().threads == 3);
    CHECK(shares_of({offer_of(0, 0, 5e6), offer_of(1, 0, 1e7)}, 1 << 20, {.threads = 8, .feeders = 8}) ==
          Shares{0, 100});

    const std::vector close{offer_of(0, 0, 5e5), offer_of(1, 1e-3, 4e7)};
    CHECK(shares_of(close, 256, {16}) == Shares{100, 0});
    CHECK(shares_of(close, 256, {.threads = 16, .batches_on_devices = 5}) == Shares{0, 100});
}

TEST_CASE("A busy or resting GPU gets less", "[host]") {
    CHECK(shares_of({offer_of(0, 0, 1e5), offer_of(1, 1e-3, 1e7, 0.1)}, 1000) == Shares{100, 0});
    CHECK(shares_of({offer_of(0, 0, 1e5), offer_of(1, 0, 1e5, 0.5)}, 100000) == Shares{75, 25});
    CHECK(is_near(static_cast<double>(items_within(std::vector{offer_of(0, 0, 1e5), offer_of(1, 0, 1e6)}, 2ms)), 2000));
}

TEST_CASE("A GPU rests long enough to keep to its share, and time side by side counts once", "[host]") {
    Occupancy gpu(0.25);
    const Clock::time_point start = Clock::now();
    {
        Occupancy::Turn first(gpu, 10ms, start);
        Occupancy::Turn second(gpu, 10ms, start + 2ms);
        CHECK(is_near(gpu.delay(start).count(), 0.08));
        first.end(start + 8ms);
        second.end(start + 10ms);
        CHECK((!first.was_alone() && !second.was_alone()));
    }
    CHECK(is_near(gpu.delay(start + 10ms).count(), 0.03));
    CHECK(Occupancy::Turn(gpu, 1ms, start + 10ms).start() > start + 39ms);
    CHECK(gpu.delay(start + 50ms) == Seconds(0));
}

TEST_CASE("Beliefs follow a lasting change, ignore a hiccup, and recover when left alone", "[host]") {
    Corrections known;
    const Clock::time_point now = Clock::now();
    for (int batch = 0; batch < 3; batch++) known.observe(1000, 1s, 2s, now);
    CHECK(is_near(known.believed(1024, 1s, now), 2));
    CHECK(is_near(known.believed(1 << 20, 1s, now), 1.6));
    for (int batch = 0; batch < 2; batch++) known.observe(1000, 1s, 20s, now);
    for (int batch = 0; batch < 9; batch++) known.observe(1000, 1s, 20s, now, false);
    CHECK(is_near(known.believed(1000, 1s, now), 2));
    known.observe(1000, 1s, 20s, now);
    CHECK(is_near(known.believed(1000, 1s, now), 20));
    CHECK(is_near(known.believed(1000, 1s, now + 2min), 1.6));
    CHECK((known.believed(1000, 1s, now + 1s) > 17 && is_near(known.believed(1000, 20us, now + 1s), 1.6)));
    for (int batch = 0; batch < 3; batch++) {
        CHECK(known.believed(1000, 1s, now + 2min) < 1.7);
        known.observe(1000, 1s, 1s, now + 2min);
    }
    CHECK(is_near(known.believed(1000, 1s, now + 2min), 1));
}

TEST_CASE("Speeds are remembered for the same back end alone", "[host]") {
    const TemporaryDirectory cache;
    const auto record_of = [&](const char* identity) {
        return SpeedRecord(cache.path(), identity,
                           [](const Pipeline&, std::size_t count) { return Seconds(static_cast<double>(count)); });
    };
    SpeedRecord first = record_of("one");
    first.observe(suci_a_pipeline, 1, 2ms, true);
    first.observe(suci_a_pipeline, 1 << 20, 500ms, true);
    first.save();
    const SpeedRecord::Summary summary = record_of("one").summary(suci_a_pipeline).value();
    CHECK((is_near(summary.latency.count(), 0.002) && is_near(summary.per_second, 1 << 21)));
    CHECK(!record_of("one").summary(suci_b_pipeline));
    CHECK(!record_of("another").summary(suci_a_pipeline));
}

TEST_CASE("A split gives out every item once, and mends a plan that was wrong", "[host]") {
    auto random = seeded(9);
    for (int trial = 0; trial < 200; trial++) {
        Split split(5);
        const std::size_t each = 1000 + random() % 5000;
        const std::array shares{&split.add({each, {}, 1us}), &split.add({each, {}, 1us})};
        // The first turns out three times as fast as the second.
        std::array<Range, 2> ranges{};
        std::array<std::size_t, 2> busy_until{};
        std::vector<int> claims(5 + 2 * each);
        const std::size_t most = 1 + random() % 40;
        for (std::array<bool, 2> works{true, true}; works[0] || works[1];) {
            const std::size_t who = !works[0] || (works[1] && busy_until[1] < busy_until[0]) ? 1 : 0;
            works[who] = shares[who]->claim(most, ranges[who]);
            busy_until[who] += ranges[who].size() * (who == 0 ? 1 : 3);
            for (std::size_t item = ranges[who].begin; item < ranges[who].end; item++) claims.at(item)++;
        }
        CHECK(static_cast<std::size_t>(std::count(claims.begin() + 5, claims.end(), 1)) == 2 * each);
        CHECK(shares[0]->claimed() + shares[1]->claimed() == 2 * each);
        CHECK(std::max(busy_until[0], busy_until[1]) <= each * 3 / 2 + 6 * most);
    }
}

TEST_CASE("Tuning keeps what is clearly faster, and passes over what fails", "[host]") {
    Candidate gpu{2, "gpu", cl::Device()};
    gpu.device->has_doubles = true;
    const Trial trial = [](const Tuning& tuning) {
        if (tuning.group == 256) throw DeviceError("too large");
        return (tuning.form == FieldForm::i32 ? 9 : 1) * (tuning.lanes == 2 ? 1.01 : 1) *
               (tuning.group == 64 ? 1.2 : 1);
    };
    CHECK(search_tunings(gpu, trial).text() == "field=integer,lanes=1,group=64");
    CHECK(thrown_by([&] { search_tunings(gpu, [](const Tuning&) -> double { throw DeviceError("broken"); }); }) ==
          "broken");
}

} // namespace clhsm::test

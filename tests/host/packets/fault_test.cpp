// Packets on a GPU: what stays there, and what happens to work in place when it misbehaves.
#include "host/core/example_batch.h"
#include "host/error.h"
#include "support/handles.h"
#include "tests/host/pretend_engine.h"
#include "tests/support/catch.h"
#include "tests/support/packets.h"

namespace clhsm::test {
namespace {

struct PacketsOnGpus : PretendEngine {
    PacketCases cases{Algorithm::nea1, Algorithm::nia0};
    host::PacketOperation operation = cases.operation(PacketUse::cipher);
    std::vector<host::Example> examples = cases.examples(PacketUse::cipher, {12000, 4000, 999, 8000, 801});

    // The host's slowest means, so that the GPU gets a share.
    void start_beside_host() {
        settings.tuning.uses_ipsec_mb = false;
        start();
        engine->warm_up(operation);
    }
};

} // namespace

TEST_CASE_METHOD(PacketsOnGpus, "A key stays on the device until it is forgotten, and data only for its batch",
                 "[faults]") {
    pretend_keep_buffers(1);
    const ScopeExit release([] { pretend_keep_buffers(0); });
    const auto holds = [](ByteView bytes) { return pretend_holds(bytes.data(), 16) != 0; };
    const auto comes_to_lack = [&](ByteView bytes) {
        for (int tries = 0; tries < 600 && holds(bytes); tries++)
            std::this_thread::sleep_for(std::chrono::milliseconds(100));
        return !holds(bytes);
    };
    settings.device = "gpu";
    start();
    for (std::uint64_t id : {1U, 2U}) std::memcpy(examples[id].inputs[1].data(), &id, sizeof id);
    const host::ExampleBatch batch(operation, examples, 40);
    engine->run(batch.batch());
    CHECK((!holds(examples[0].inputs[0]) && !holds(ByteView(examples[0].output).last(16))));

    const Bytes first = cases.keys.at({Algorithm::nea1, 1});
    const Bytes second = cases.keys.at({Algorithm::nea1, 2});
    REQUIRE((holds(first) && holds(second)));
    cases.cipher_ring->forget(1);
    CHECK((comes_to_lack(first) && holds(second)));
    engine.reset();
    CHECK(comes_to_lack(second));
}

TEST_CASE_METHOD(PacketsOnGpus, "New keys are written only when no other queue is reading their table", "[faults]") {
    PacketCases many(Algorithm::nea1, Algorithm::nia0, 1000);
    const host::PacketOperation under_many = many.operation(PacketUse::cipher);
    const std::vector<host::Example> fresh = many.examples(PacketUse::cipher, std::vector<std::size_t>(400, 512));
    settings.device = "gpu";
    settings.tuning.threads = 2;
    start();
    const long before = pretend_clashes();
    const host::ExampleBatch batch(under_many, fresh, fresh.size());
    engine->run(batch.batch());
    CHECK(batch.first_fault() == std::string());
    CHECK(pretend_clashes() == before);
}

TEST_CASE_METHOD(PacketsOnGpus, "Work in place is done exactly once, though a GPU fails in the middle of it",
                 "[faults]") {
    settings.limits.device_timeout = host::Seconds(1);
    for (const char* fault : {"gone", "stuck-waiting"}) {
        INFO(fault);
        pretend_fault("none", 0);
        log.clear();
        start_beside_host();
        pretend_fault(fault, 5);
        for (int batch = 0; batch < 200 && !has_logged("is set aside"); batch++) {
            const InPlace packets(operation, examples, 3000);
            engine->run(packets.batch);
            REQUIRE(packets.wrong() == 0);
        }
        CHECK(has_logged("is set aside"));
    }
}

TEST_CASE_METHOD(PacketsOnGpus, "A GPU's wrong packets are done again, or fail the batch if their input is gone",
                 "[faults]") {
    for (const char* fault : {"garbling", "silent"}) {
        pretend_fault("none", 0);
        log.clear();
        start_beside_host();
        pretend_fault(fault, 5);
        for (int round = 0; round < 200 && !has_logged("differs from the host's"); round++) {
            const host::ExampleBatch batch(operation, examples, 3000);
            engine->run(batch.batch());
            REQUIRE(batch.first_fault() == std::string());
        }
        CHECK(has_logged("differs from the host's"));
    }
    pretend_fault("none", 0);
    settings.device = "gpu";
    start_beside_host();
    pretend_fault("garbling", 5);
    const InPlace packets(operation, examples, 3000);
    CHECK_HAS(thrown_by([&] { engine->run(packets.batch); }), "had overwritten their input");
}

TEST_CASE_METHOD(PacketsOnGpus, "Neither one packet nor any amount of AES-CTR goes to a GPU", "[faults]") {
    start_beside_host();
    CHECK(engine->describe(operation, 1).find("gpu") == std::string::npos);
    const host::PacketOperation aes = PacketCases(Algorithm::nea2, Algorithm::nia0).operation(PacketUse::cipher);
    const long launches = pretend_launches(0);
    engine->warm_up(aes);
    CHECK(engine->describe(aes, host::max_batch_items).find("gpu") == std::string::npos);
    CHECK(pretend_launches(0) == launches);
}

} // namespace clhsm::test

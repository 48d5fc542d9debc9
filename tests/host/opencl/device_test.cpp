// Devices that are unlike the ones at hand.
#include "host/opencl/device.h"
#include "host/core/example_batch.h"
#include "host/operations/suci.h"
#include "support/handles.h"
#include "tests/host/pretend_engine.h"
#include "tests/support/catch.h"
#include "tests/support/packets.h"

namespace clhsm::test {
namespace {

host::cl::Device gpu(cl_uint vendor, std::size_t units, std::size_t wavefront, std::size_t mebibytes = 24576) {
    host::cl::Device device;
    device.vendor = vendor;
    device.compute_units = units;
    device.wavefront = wavefront;
    device.memory_size = mebibytes << 20;
    return device;
}

} // namespace

TEST_CASE("GPUs of different makers are sized by the shader cores that their makers publish", "[host]") {
    CHECK(gpu(0x10de, 28, 0).shader_cores() == 3584);    // RTX 3060
    CHECK(gpu(0x8086, 96, 0).shader_cores() == 768);     // Iris Xe
    CHECK(gpu(0x1002, 48, 32).shader_cores() == 6144);   // RX 7900 XTX under ROCm
    CHECK(gpu(0x1002, 96, 0).shader_cores() == 6144);    // and under Mesa
    CHECK(gpu(0x1002, 304, 64).shader_cores() == 19456); // MI300X
}

TEST_CASE("A chunk fills a GPU, as far as its memory allows", "[host]") {
    CHECK(gpu(0x10de, 132, 0).usual_chunk() == 16896);
    CHECK(gpu(0x8086, 96, 0).usual_chunk() == 3072);
    CHECK(gpu(0x1002, 304, 64).usual_chunk() == 32768);
    CHECK(gpu(0x1002, 12, 0, 512).usual_chunk() == 2048);
}

TEST_CASE_METHOD(PretendEngine, "An integrated GPU gets no copies, and keeps no secrets", "[faults]") {
    PacketCases cases(Algorithm::nea1, Algorithm::nia0);
    const host::PacketOperation cipher = cases.operation(PacketUse::cipher);
    const std::vector<host::Example> packets = cases.examples(PacketUse::cipher, {12000, 4000, 999});
    const host::KnownAnswers sucis = host::suci_a_pipeline.fresh_examples(9);
    const auto longest =
        std::ranges::max(sucis.examples, {}, [](const host::Example& one) { return one.output.size(); });
    REQUIRE(longest.output.size() >= 8);

    settings.device = "gpu";
    for (const int is_integrated : {0, 1}) {
        pretend_shared_memory(is_integrated);
        start();
        pretend_keep_buffers(1);
        const ScopeExit release([] { pretend_keep_buffers(0); });
        const auto copied_for = [&](const host::Operation& operation, std::span<const host::Example> examples) {
            long before = 0;
            for (int run = 0; run < 2; run++) { // the first brings the keys
                before = pretend_copied_bytes();
                const host::ExampleBatch batch(operation, examples, 173);
                engine->run(batch.batch());
                CHECK(batch.first_fault() == std::string());
            }
            return pretend_copied_bytes() - before;
        };
        CHECK((copied_for(*sucis.operation, sucis.examples) == 0) == (is_integrated == 1));
        CHECK((copied_for(cipher, packets) == 0) == (is_integrated == 1));
        CHECK(pretend_holds(cases.keys.at({Algorithm::nea1, packets[0].inputs[1][0]}).data(), 16) == 1);
        for (const Bytes& secret : {longest.output, packets[0].inputs[0], packets[0].output})
            CHECK(pretend_holds(ByteView(secret).last(8).data(), 8) == 0);
    }
}

TEST_CASE_METHOD(PretendEngine, "A driver of OpenCL 1.1 is refused by name before it gets a command", "[faults]") {
    pretend_fault("old", 0);
    settings.device = "gpu";
    const host::KnownAnswers sucis = host::suci_a_pipeline.fresh_examples(1);
    const host::ExampleBatch batch(*sucis.operation, sucis.examples, 1);
    const long launches = pretend_launches(0);
    CHECK_HAS(thrown_by([&] {
                  start();
                  engine->run(batch.batch());
              }),
              "its driver has OpenCL 1.1");
    CHECK(pretend_launches(0) == launches);
}

} // namespace clhsm::test

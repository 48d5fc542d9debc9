// The engine with GPUs that misbehave.
#include "host/core/example_batch.h"
#include "host/core/tally.h"
#include "host/error.h"
#include "host/opencl/runtime.h"
#include "host/threads/background.h"
#include "tests/host/pretend_engine.h"
#include "tests/opencl/cases.h"
#include "tests/support/shell.h"

namespace clhsm::test {
namespace {

using namespace host;

struct PretendGpus : PretendEngine {
    reference::Random random = seeded(4);
    Bytes key = random_bytes(random, 32);
    SuciDecrypt operation = suci_operation(Scheme::profile_a, key);
    std::vector<Example> examples = random_sucis(Scheme::profile_a, key, std::vector<std::size_t>(37, 5), random);
    std::size_t count = 1500;

    void start_warm() {
        start();
        engine->warm_up(operation);
    }

    void run_one_batch() {
        const ExampleBatch batch(operation, examples, count);
        Tally tally;
        Batch tallied = batch.batch();
        tallied.tally = &tally;
        engine->run(tallied);
        REQUIRE(batch.first_fault() == std::string());
        REQUIRE(Tally::count(tallied, Status::ok) ==
                std::size_t(std::count(tallied.statuses, tallied.statuses + count, 0U)));
    }

    // Every batch on the way must come out right.
    void run_until(const std::function<bool()>& condition) {
        const Clock::time_point limit = Clock::now() + std::chrono::minutes(2);
        while (!condition() && Clock::now() < limit) run_one_batch();
        INFO(logged());
        REQUIRE(condition());
    }

    void run_until_gpu_works() {
        run_until([before = pretend_launches(0)] { return pretend_launches(0) > before; });
    }
};

} // namespace

TEST_CASE_METHOD(PretendGpus, "The host serves while a GPU's kernels are built, and the GPU then joins in",
                 "[faults]") {
    pretend_fault("stuck-building", 0);
    start();
    run_until([] { return pretend_stuck_threads() != 0; });
    run_one_batch();
    CHECK(engine->describe(operation, count).find("gpu") == std::string::npos);
    pretend_fault("none", 0);
    engine->warm_up(operation);
    run_until_gpu_works();
    CHECK(logged() == std::string());
}

TEST_CASE_METHOD(PretendGpus, "A little work never starts OpenCL", "[faults]") {
    pretend_fault("stuck-listing", 0);
    start();
    count = 2;
    for (int batch = 0; batch < 5; batch++) run_one_batch();
    engine.reset(); // which would wait for a search
    CHECK(pretend_stuck_threads() == 0);
}

TEST_CASE_METHOD(PretendGpus, "A driver that hangs before it has begun leaves the host to work alone", "[faults]") {
    settings.limits.device_timeout = Seconds(0.01);
    for (const auto& [fault, reason] :
         {std::pair("stuck-listing", "the host works alone"), {"stuck-building", "has not answered"}}) {
        pretend_fault(fault, 0);
        start();
        run_until([&, reason = reason] { return has_logged(reason); });
        run_one_batch();
    }
}

TEST_CASE_METHOD(PretendGpus, "A GPU that is unfit from the start gets no work, and is an error if forced",
                 "[faults]") {
    for (const auto& [fault, reason] : {std::pair("unbuildable", "could not build x25519_agree"),
                                        {"full", "could not allocate"},
                                        {"silent", "gave no verdict"},
                                        {"garbling", "failed its self-test for suci-a"},
                                        {"credulous", "failed its self-test for suci-a"}}) {
        INFO(fault);
        log.clear();
        pretend_fault(fault, 0);
        settings.device = "auto";
        start_warm();
        CHECK_HAS(logged(), "gets no suci-a work for 3,600 s");
        CHECK_HAS(logged(), reason);
        run_one_batch();

        settings.device = "gpu";
        start();
        const ExampleBatch batch(operation, examples, 3);
        CHECK_HAS(thrown_by([&] { engine->run(batch.batch()); }), reason);
        CHECK(batch.batch().statuses[0] == UINT32_MAX);
    }
}

TEST_CASE_METHOD(PretendGpus, "A GPU that fails within a batch is set aside, loses no item, and is taken back",
                 "[faults]") {
    settings.limits.retry_after = Seconds(0.05);
    for (const auto& [fault, reason] : {std::pair("full", "(error -4)"),
                                        {"gone", "(error -2)"},
                                        {"silent", "gave no verdict"},
                                        {"stuck-launching", "has not answered"},
                                        {"stuck-waiting", "has not answered"}}) {
        INFO(fault);
        log.clear();
        settings.limits.device_timeout = Seconds(std::string_view(fault).starts_with("stuck") ? 1 : 60);
        start_warm();
        pretend_fault(fault, 7);
        run_until([&] { return has_logged("is set aside"); });
        CHECK_HAS(logged(), reason);
        // The batch's memory is gone by now, and a driver that wakes must not touch it.
        pretend_fault("none", 0);
        run_until([&] { return has_logged("is back in use for suci-a"); });
        run_until_gpu_works();
        engine.reset();
    }
}

TEST_CASE_METHOD(PretendGpus, "A GPU that starts to answer wrongly is caught, and its batch is done again",
                 "[faults]") {
    // With no bad item among them, only the decoy can show that a GPU accepts everything.
    std::erase_if(examples, [](const Example& example) { return example.status != Status::ok; });
    for (const auto& [fault, reason] :
         {std::pair("garbling", "its result for an item differs"), {"credulous", "its verdict on an item differs"}}) {
        log.clear();
        pretend_fault("none", 0);
        start_warm();
        pretend_fault(fault, 7);
        run_until([&] { return has_logged("is set aside"); });
        CHECK_HAS(logged(), reason);
        CHECK(engine->describe(operation, count).find("gpu") == std::string::npos);
    }
}

TEST_CASE_METHOD(PretendGpus, "Two GPUs share a batch, and one does it all when the other goes", "[two-gpus]") {
    pretend_gpus(2);
    if (cl::find_devices().size() < 2) SKIP_TEST("one core cannot be cut into two GPUs");
    settings.device = "gpu";
    start_warm();
    CHECK_HAS(engine->describe(operation, count), " + gpu: ");
    const std::array before{pretend_launches(0), pretend_launches(1)};
    run_one_batch();
    CHECK((pretend_launches(0) > before[0] && pretend_launches(1) > before[1]));

    pretend_culprit(1);
    pretend_fault("gone", 7);
    run_until([&] { return has_logged("is set aside"); });
    CHECK(engine->describe(operation, count).find(" + ") == std::string::npos);
    pretend_culprit(-1);
    CHECK_THROWS_AS(engine->run(ExampleBatch(operation, examples, count).batch()), DeviceError);
}

TEST_CASE_METHOD(PretendGpus, "A pinned buffer outlives its GPU", "[faults]") {
    start_warm();
    const std::shared_ptr<std::uint8_t> pinned = engine->allocate(count * 45);
    pretend_fault("gone", 0);
    for (int run = 0; run < 2; run++) {
        const ExampleBatch ordinary(operation, examples, count);
        Batch batch = ordinary.batch();
        ByteView& input = batch.inputs[0].slots.buffer;
        input = {pinned.get(), std::copy(input.begin(), input.end(), pinned.get())};
        engine->run(batch);
        CHECK(ordinary.first_fault() == std::string());
        run_until([&] { return has_logged("is set aside"); });
    }
}

TEST_CASE_METHOD(Shell, "With no OpenCL platform the module loads and works", "[programs]") {
    const std::string none = "mkdir -p none && OCL_ICD_VENDORS=\"$PWD/none\" OCL_ICD_FILENAMES= ";
    CHECK_HAS(output_of(none + "clhsm-bench suci-a --count 600 --runs 1 --pinned --json"), R"("checked":600)");
    CHECK(output_of(none + "clhsm devices | wc -l") == "3\n");
    CHECK_HAS(run(none + "CLHSM_DEVICE=gpu clhsm-bench suci-a").err, "there is no such OpenCL device");
}

TEST_CASE_METHOD(Shell, "An unfit GPU is named on standard error, and fails the full self-test", "[programs]") {
    const std::string unfit = std::string(with_layer) + "PRETEND_GPU=unbuildable ";
    const Outcome fallen_back = run(unfit + "clhsm-bench suci-a --count 600 --runs 1 --json");
    CHECK_HAS(fallen_back.out, R"("checked":600)");
    CHECK_HAS(fallen_back.err, "gets no suci-a work for 10 s: it failed its self-test");
    CHECK(run(unfit + "CLHSM_LOG=0 clhsm-bench suci-a --count 600 --runs 1").err == std::string());

    const Outcome forced = run(unfit + "CLHSM_DEVICE=gpu clhsm-bench suci-a --count 600");
    CHECK((forced.status == 2 && forced.out.empty()));
    CHECK_HAS(forced.err, "CKR_DEVICE_ERROR");

    for (const char* verb : {"selftest", "tune"}) {
        const Outcome outcome = run(unfit + "clhsm " + verb + " --device gpu");
        CHECK(outcome.status == 1);
        CHECK_HAS(outcome.out + outcome.err, "OpenCL could not build");
    }
}

TEST_CASE_METHOD(Shell, "The rusticl of Mesa 22, passed off as a GPU, is refused by name and gets no work",
                 "[rusticl]") {
    const std::string icd = "/etc/OpenCL/vendors/rusticl.icd";
    if (!std::filesystem::exists(icd)) SKIP_TEST("Mesa's rusticl is not installed");
    output_of("mkdir only && cp " + icd + " only");
    const std::string rusticl =
        std::string(with_layer) + "PRETEND_GPUS=1 RUSTICL_ENABLE=llvmpipe OCL_ICD_VENDORS=\"$PWD/only\" ";
    if (output_of("dpkg-query -W -f '${Version}' mesa-opencl-icd || true").substr(0, 3) != "22.")
        SKIP_TEST("this system's Mesa is not version 22");
    const Outcome forced = run(rusticl + "CLHSM_DEVICE=gpu clhsm-bench milenage --count 600 --runs 1");
    CHECK(forced.status != 0);
    CHECK_HAS(forced.err, "the rusticl of Mesa 22.");
    CHECK_HAS(forced.err, "that of Mesa 26.2 works");
    const Outcome chosen = run(rusticl + "clhsm-bench milenage --count 4096 --runs 1 --json");
    CHECK_HAS(chosen.out, R"("checked":4096)");
    CHECK_HAS(chosen.err, "gets no milenage work");
}

} // namespace clhsm::test

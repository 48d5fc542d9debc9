#include "host/cache/saved_tuning.h"
#include "host/operations/catalogue.h"
#include "tests/support/shell.h"

#include <nlohmann/json.hpp>

namespace clhsm::test {

TEST_CASE_METHOD(Shell, "Tuning is saved and used, and the environment comes before it", "[programs]") {
    const std::filesystem::path cache = directory.path() / "cache";
    const Setting own_cache("CLHSM_CACHE", cache);
    const auto rows = nlohmann::json::parse(output_of("clhsm tune --device native --operation suci --json"));
    REQUIRE(rows.size() == 4);
    CHECK((rows[0]["operation"] == "suci-a" && rows[0]["per_second"] > 0));
    CHECK(rows[0]["tuning"] == host::saved_tuning(cache, host::host_identity()).text());

    REQUIRE(host::save_tuning(cache, host::host_identity(), {host::FieldForm::i32, 2}));
    const std::string bench = "CLHSM_DEVICE=native clhsm-bench suci-a --count 9 --runs 1";
    CHECK_HAS(output_of(bench), "host kernels (baseline)");
    CHECK_HAS(run("CLHSM_TUNING=lanes=1 " + bench).err, "no native kernels");
    CHECK_HAS(run("clhsm tune --device 99").err, "there is no device '99'");
}

TEST_CASE_METHOD(Shell, "The self-test reports on every operation, and names a device that fails", "[programs]") {
#ifdef CLHSM_CHECKING // where all of them take minutes
    const auto rows = nlohmann::json::parse(output_of("clhsm selftest --device openssl --operation mlkem512 --json"));
    REQUIRE(rows.size() == 3);
#else
    const auto rows = nlohmann::json::parse(output_of("clhsm selftest --device openssl --json"));
    REQUIRE(rows.size() == host::all_pipelines().size());
#endif
    CHECK_HAS(run("clhsm selftest --operation rsa").err, "no operation's name starts with 'rsa'");
    for (const auto& row : rows) CHECK((row["result"] == "passed" && row["checked"] > 1000));

    const Outcome failed =
        run(std::string(with_layer) + "PRETEND_GPU=full clhsm selftest --device gpu --operation suci-a");
    CHECK(failed.status == 1);
    CHECK_HAS(failed.out, "1 compute units)");
    CHECK_HAS(failed.out, "failed: OpenCL could not allocate");
}

TEST_CASE_METHOD(Shell, "A report has the checks, kernels, trials and rates, and goes on past a fault", "[programs]") {
    const Setting own_cache("CLHSM_CACHE", directory.path() / "cache");
    const std::string good = output_of("clhsm report --device native --operation milenage");
    for (const char* part : {"passed", " a second\nSaved field=", "latency_us", "All passed."}) CHECK_HAS(good, part);

    const Outcome failed = run(std::string(with_layer) + "PRETEND_GPU=full clhsm report --operation milenage");
    CHECK(failed.status == 1);
    for (const char* part :
         {"failed: OpenCL could not allocate", "private_bytes", "Could not tune it: ", "Some failed."})
        CHECK_HAS(failed.out, part);
    CHECK((good + failed.out).find(directory.path().string()) == std::string::npos);
}

} // namespace clhsm::test

#include "tests/support/shell.h"

namespace clhsm::test {

TEST_CASE_METHOD(Shell,
                 "Auto gives a large batch to a working GPU and the host does a failing one's, but a forced one fails",
                 "[programs]") {
    const auto bench = [&](const std::string& settings) {
        return run(settings +
                   " CLHSM_LOG=1 CLHSM_TUNING=field=integer,group=1,chunk=200,threads=2 "
                   "ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=\"$(dirname "
                   "\"$MODULE\")/libpretend-gpu.so\" clhsm-bench suci-a --count 1024 --runs 1 --json");
    };
    CHECK_HAS(bench("").out, R"("device":"gpu: )");
    for (const auto& [mode, reason] : {std::pair("silent", "gets no suci-a work"), {"dying", "is set aside"}}) {
        const Outcome fallen_back = bench(std::string("PRETEND_GPU=") + mode);
        CHECK_HAS(fallen_back.out, R"("checked":1024)");
        CHECK(fallen_back.out.find("gpu: ") == std::string::npos);
        CHECK_HAS(fallen_back.err, reason);

        const Outcome forced = bench(std::string("CLHSM_DEVICE=gpu PRETEND_GPU=") + mode);
        CHECK((forced.status == 2 && forced.out.empty()));
        CHECK_HAS(forced.err, "CKR_DEVICE_ERROR");
    }
}

} // namespace clhsm::test

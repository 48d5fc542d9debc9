// The module inside other programs.
#include "tests/support/shell.h"

namespace clhsm::test {

TEST_CASE_METHOD(Shell, "The module survives a fork, a dlclose, exit handlers and OpenSSL's shutdown", "[programs]") {
    provision();
    // What a process abandons on purpose at its end is no leak to report.
    const std::string host = "ASAN_OPTIONS=detect_leaks=0 unruly-host \"$MODULE\" ";
    CHECK(output_of(host + "exit && clhsm partition show | grep -c '^decryptions  *256$'") == "done\n1\n");
    for (const char* scenario : {"dlclose", "atexit", "fork", "cleanup"}) CHECK(output_of(host + scenario) == "done\n");
    for (const char* scenario : {"exit", "dlclose", "atexit"})
        CHECK(output_of("CLHSM_DEVICE=cpu " + host + scenario) == "done\n");
    // With no cache, the driver's compiler is at work when the process ends.
    for (const char* scenario : {"exit", "atexit", "fork", "cleanup"}) {
        if (is_checking_build && scenario == std::string("fork")) {
            REPORT_SKIP("a fork while another thread allocates, after which ASan's own allocator may stay locked");
            continue;
        }
        CHECK(output_of(std::string(with_layer) +
                        "PRETEND_GPUS=1 CLHSM_CACHE=$(mktemp -d -p .) POCL_CACHE_DIR=$(mktemp -d -p \"$PWD\") "
                        "unruly-host \"$MODULE\" " +
                        scenario + " warming") == "done\n");
    }
}

TEST_CASE_METHOD(Shell, "The example program decrypts through CKM_ECIES and through a batch", "[programs]") {
    provision();
    CHECK(output_of("example-decrypt \"$MODULE\"") ==
          "one call: 00012080f6\nin a batch: 00012080f6\nin a batch: refused with 0x40\n");
}

TEST_CASE_METHOD(Shell, "A program for a Luna builds and runs on the compatibility folder alone", "[programs]") {
    output_of("clhsm init --label luna");
    CHECK(output_of("luna-client") ==
          "Wrapping of private keys: 1\ncloning: 0x54\n"
          "a wrong PIN again: 0xa0\n"
          "firmware 7.7.2, 1 member, XRES a54211d5e3ba50bf\n"
          "an HMAC under an AES key: 32 bytes\n"
          "an absent curve: 0x80000025\n"
          "a second logout: 0x8000001a\n");
}

TEST_CASE_METHOD(Shell, "The module exports only C_ and CA_ functions and has no static constructors", "[linking]") {
    CHECK(output_of("nm -D --defined-only \"$MODULE\" | grep -c ' C_'") == "104\n");
    CHECK_HAS(output_of("nm -D --defined-only \"$MODULE\""), " T CA_GetHAState\n");
    CHECK(run("nm -D --defined-only \"$MODULE\" | grep -Ev ' CA?_'").out == std::string());
    CHECK(run("nm \"$MODULE\" | grep _GLOBAL__sub_I").out == std::string());
}

TEST_CASE_METHOD(Shell, "The command does not start MongoDB's driver, which prints and leaves files", "[programs]") {
    const std::string libraries = output_of("readelf -d \"$(command -v clhsm)\"");
    CHECK_HAS(libraries, "libclhsm-rsu");
    CHECK(libraries.find("mongoc") == std::string::npos);
}

} // namespace clhsm::test

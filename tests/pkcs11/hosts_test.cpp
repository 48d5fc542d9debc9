// The module inside other programs.
#include "tests/support/shell.h"

namespace clhsm::test {

TEST_CASE_METHOD(Shell, "The module survives a fork, a dlclose, exit handlers and OpenSSL's shutdown", "[programs]") {
    provision();
    // What a process abandons on purpose at its end is no leak to report.
    const std::string host = "ASAN_OPTIONS=detect_leaks=0 unruly-host \"$MODULE\" ";
    for (const char* scenario : {"exit", "dlclose", "atexit", "fork", "cleanup"})
        CHECK(output_of(host + scenario) == "done\n");
    for (const char* scenario : {"exit", "dlclose", "atexit"})
        CHECK(output_of("CLHSM_DEVICE=cpu " + host + scenario) == "done\n");
}

TEST_CASE_METHOD(Shell, "The example program decrypts through CKM_ECIES and through a batch", "[programs]") {
    provision();
    CHECK(output_of("example-decrypt \"$MODULE\"") ==
          "one call: 00012080f6\nin a batch: 00012080f6\nin a batch: refused with 0x40\n");
}

TEST_CASE_METHOD(Shell, "The module exports only C_ functions and has no static constructors", "[linking]") {
    CHECK(output_of("nm -D --defined-only \"$MODULE\" | grep -c ' C_'") == "104\n");
    CHECK(run("nm -D --defined-only \"$MODULE\" | grep -v ' C_'").out == std::string());
    CHECK(run("nm \"$MODULE\" | grep _GLOBAL__sub_I").out == std::string());
}

TEST_CASE_METHOD(Shell, "OpenSC's pkcs11-tool sets up a token, signs and derives, and OpenSSL agrees", "[opensc]") {
    if (run("command -v pkcs11-tool && command -v openssl").status != 0)
        SKIP_TEST("pkcs11-tool or openssl is not installed");
    put("steps", R"sh(set -e
        tool() { pkcs11-tool --module "$MODULE" "$@" >&2; }
        user() { tool --login --pin env:CLHSM_PIN "$@"; }
        tool --init-token --label opensc --so-pin env:CLHSM_SO_PIN
        tool --login --login-type so --so-pin env:CLHSM_SO_PIN --init-pin --new-pin env:CLHSM_PIN
        openssl ecparam -name prime256v1 -genkey -noout -out own.pem
        openssl pkey -in own.pem -outform DER -out own.der
        openssl pkey -in own.pem -pubout -out own.pub
        user --write-object own.der --type privkey --id 07 --usage-sign --usage-derive
        echo message >message
        user --sign --id 07 -m ECDSA-SHA256 --signature-format openssl -i message -o signature
        openssl dgst -sha256 -verify own.pub -signature signature message
        openssl ecparam -name prime256v1 -genkey -noout -out peer.pem
        openssl pkey -in peer.pem -pubout -outform DER -out peer.der
        user --derive --id 07 -m ECDH1-DERIVE -i peer.der -o secret
        openssl pkeyutl -derive -inkey peer.pem -peerkey own.pub | cmp - secret
        user --keypairgen --key-type EC:prime256v1 --id 08
        echo imsi-001010000000001 | clhsm suci encrypt --hn-id 7 --mnc-digits 2 | clhsm suci decrypt
        clhsm key list | wc -l)sh");
    CHECK(output_of("sh steps") == "Verified OK\nimsi-001010000000001\n3\n");
}

} // namespace clhsm::test

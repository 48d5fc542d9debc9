#include "tests/support/shell.h"

namespace clhsm::test {
namespace {

std::string suci(Scheme profile, const std::string& fields) {
    return "suci-0-274-012-678-" + fields + "-" + std::string(examples_of(profile).scheme_outputs[0]);
}

std::vector<std::string> lines_of(std::string_view text) {
    std::vector<std::string> lines;
    while (!text.empty()) lines.emplace_back(take_until(text, '\n'));
    return lines;
}

struct Provisioned : Shell {
    std::string list =
        suci(Scheme::profile_a, "1-1") + "\n" + suci(Scheme::profile_b, "2-2") + "\nsuci-0-208-93-0-0-0-00007487\n";
    std::string supis = "imsi-274012001002086\nimsi-274012001002086\nimsi-2089300007487\n";

    Provisioned() { provision(); }

    void check_cannot_run(const std::string& command, const std::string& reason, std::string_view input = "") const {
        const std::string before = read_file(store);
        const Outcome outcome = run(command, input);
        INFO(command);
        CHECK(outcome.status == 2);
        CHECK(outcome.out == std::string());
        CHECK_HAS(outcome.err, reason);
        CHECK((read_file(store) == before));
    }
};

} // namespace

TEST_CASE_METHOD(Provisioned, "A list gives the same SUPIs however it was saved", "[programs]") {
    put("clean", list);
    for (const char* command :
         {"cat clean", R"(printf '\357\273\277'; cat clean)", "iconv -t UTF-16 clean",
          R"(printf '\376\377'; iconv -t UTF-16BE clean)", R"(sed 's/$/\r/' clean)", R"(tr '\n' '\r' <clean)",
          "echo; sed G clean", R"(sed 's/.*/ \t"&" /' clean)", R"(sed 's/[^-]*$/\U&/' clean)", "head -c -1 clean"}) {
        INFO(command);
        CHECK(output_of(std::string("(") + command + ") >saved; clhsm suci decrypt saved") == supis);
    }
    CHECK_HAS(run("iconv -t UTF-16BE clean | clhsm suci decrypt").err, "save it with a byte-order mark");
    CHECK_HAS(run("echo $CLHSM_PIN | iconv -t UTF-16LE >pin; clhsm suci decrypt --pin-file pin clean").err,
              "byte-order mark");
    CHECK(output_of("clhsm suci decrypt", list) == supis);
    CHECK(output_of("clhsm suci decrypt", "\n \n") == std::string());
}

TEST_CASE_METHOD(Provisioned, "The 3GPP example in NAI form decrypts", "[programs]") {
    CHECK(output_of("clhsm suci decrypt",
                    "type1.rid678.schid1.hnkey1.ecckey977D8B2FDAA7B64AA700D04227D5B440630EA4EC50F9082273A26BB678C92222."
                    "cip8E358A1582ADB15322C10E515141D2039A.mac12E1D7783A97F1AC@example.org") ==
          "nai-verylongusername1@example.org\n");
}

TEST_CASE_METHOD(Provisioned, "A mobile identity in hex decrypts, also in a token that a URI names", "[programs]") {
    const std::string input = "0172241076F80202" + std::string(host::suci_b_examples.scheme_outputs[0]) +
                              "\ntype0.rid0.schid0.userid1234@5gc.mnc015.mcc234.3gppnetwork.org\n";
    for (const std::string option : {"", "--uri 'pkcs11:token=core?x-route=ecdh'"})
        CHECK(output_of("clhsm suci decrypt --mnc-digits 2 " + option, input) ==
              "imsi-274012001002086\nimsi-234151234\n");
    check_cannot_run("clhsm suci decrypt --uri 'pkcs11:?pin-value=1234'", "a PIN in an argument");
}

TEST_CASE_METHOD(Provisioned, "A line that is too long is refused before it ends, and the next one is read",
                 "[programs]") {
    put("list", list);
    CHECK(output_of(
              "mkfifo back; (head -c 20000 /dev/zero; read -r _ <back; head -c 9000000 /dev/zero; echo; cat list) | "
              "timeout 120 clhsm suci decrypt | (read -r first; echo \"$first\" | tee back; cat)") ==
          "error: the line is too long: the limit is 16,384 bytes\n" + supis);
}

TEST_CASE_METHOD(Provisioned, "Each bad line gets its own reason in its own place", "[programs]") {
    const std::string start = "suci-0-274-012-678-1-1-";
    reference::Suci subscriber(Scheme::profile_a, test_key(Scheme::profile_a));
    const std::vector<std::pair<std::string, std::string>> cases{
        {suci(Scheme::profile_a, "2-1"), "error: key id 1 is a profile A key"},
        {suci(Scheme::profile_a, "1-9"), "error: unknown key id 9"},
        {start + to_hex(subscriber.conceal(Bytes(32, 1), hex("abcdef"))), "error: not an MSIN"},
        {suci(Scheme::profile_a, "1-1"), "imsi-274012001002086"},
        {suci(Scheme::profile_a, "1-1") + "00", "error: wrong MAC"},
        {start + std::string(90, '0'), "error: invalid ephemeral public key"},
        {start + "00", "error: the scheme output is too short"},
        {std::string(1000000, 'a'), "error: the line is too long"},
        {std::string("suci\0\x1b", 6), "error: not a SUCI"},
        {suci(Scheme::profile_b, "2-2"), "imsi-274012001002086"}};
    std::string input;
    for (const auto& entry : cases) input += entry.first + "\n";
    const Outcome outcome = run("clhsm suci decrypt", input);
    const std::vector<std::string> lines = lines_of(outcome.out);
    CHECK((outcome.status == 1 && outcome.err.empty()));
    REQUIRE(lines.size() == cases.size());
    for (std::size_t i = 0; i < lines.size(); i++) CHECK_HAS(lines[i], cases[i].second);
}

TEST_CASE_METHOD(Provisioned, "SUPIs come back through every scheme, under key ids with gaps", "[programs]") {
    const std::string generated = output_of("clhsm key generate --hn-id 30 --profile A");
    CHECK(generated.size() == 64 + 1);
    CHECK(output_of("env -u CLHSM_PIN clhsm key public --hn-id 030") == generated);
    CHECK(output_of("clhsm key generate --hn-id 255 --profile b").size() == 66 + 1);
    CHECK(output_of("clhsm key public --hn-id 2") ==
          "0272da71976234ce833a6907425867b82e074d44ef907dfb4b3e21c1c2256ebcd1\n");

    const std::string input = "imsi-001011234567891\nimsi-00101123456789\nnai-some-one@my-realm.org\n";
    for (const auto& [id, start] : {std::pair("0", "suci-0-001-01-0017-0-0-1234567891\n"),
                                    {"30", "suci-0-001-01-0017-1-30-"},
                                    {"255", "suci-0-001-01-0017-2-255-0"}}) {
        const std::string sucis =
            output_of(std::string("clhsm suci encrypt --mnc-digits 2 --routing-indicator 0017 --hn-id ") + id, input);
        CHECK_HAS(sucis, start);
        CHECK(output_of("clhsm suci decrypt", sucis) == input);
    }

    output_of("clhsm key generate --hn-id 0 --profile A");
    CHECK_HAS(output_of("clhsm suci encrypt --hn-id 0 --mnc-digits 3", "imsi-001001123456789"),
              "suci-0-001-001-0-1-0-");
}

TEST_CASE_METHOD(Provisioned, "A list longer than one block keeps its order", "[programs]") {
    CHECK(output_of("seq -f 'imsi-00101%010.0f' 400000 >supis; clhsm suci encrypt --hn-id 0 --mnc-digits 2 supis | "
                    "clhsm suci decrypt | cmp - supis && wc -l <supis") == "400000\n");
}

TEST_CASE_METHOD(Provisioned, "A program that writes one line and waits gets its answer", "[programs]") {
    put("one", suci(Scheme::profile_a, "1-1") + "\n");
    CHECK(output_of(
              "mkfifo back; exec 3>&1; (cat one; head -n 1 back >&3; true) | timeout 120 clhsm suci decrypt >back") ==
          "imsi-274012001002086\n");
}

TEST_CASE_METHOD(Provisioned, "A terminal gets a progress bar and a prompt that hides the PIN", "[programs]") {
    put("list", list);
    CHECK_HAS(output_of("script -qec 'clhsm suci decrypt list >out' /dev/null"), "100%  3 lines");
    CHECK(read_file(directory.path() / "out") == supis);
    const std::string typed = output_of(
        "(until grep -q PIN screen; do sleep 0.1; done; echo \"$CLHSM_PIN\") | "
        "env -u CLHSM_PIN timeout 120 script -qfec 'clhsm key list' screen");
    CHECK_HAS(typed, "home-network key 2");
    CHECK(typed.find(user_pin) == std::string::npos);
}

TEST_CASE_METHOD(Provisioned, "What cannot run says why, exits with 2 and leaves the store alone", "[programs]") {
    put("a.key", host::suci_a_examples.private_key);
    check_cannot_run("clhsm init --label core", "exists already");
    check_cannot_run("CLHSM_PIN=1 clhsm init --label other", "the PIN needs at least 8 characters");
    check_cannot_run("clhsm init --label " + std::string(33, 'x'), "1 to 32 bytes");
    check_cannot_run("clhsm key import --hn-id 3 a.key", "give --profile");
    check_cannot_run("clhsm key import --hn-id 2 --profile A a.key", "already holds another key");
    check_cannot_run("clhsm key import --hn-id 256 --profile A a.key", "0 to 255");
    check_cannot_run("clhsm key import --hn-id 3 --profile B -", "between 1 and the group's order",
                     std::string(64, 'f'));
    check_cannot_run("clhsm key import --hn-id 3 /dev/zero", "too large");
    check_cannot_run("clhsm key generate --hn-id 1 --profile A", "already holds another key");
    check_cannot_run("clhsm key public --hn-id 3", "no key with id 3");
    check_cannot_run("clhsm suci decrypt missing", "cannot read 'missing'");
    check_cannot_run("clhsm suci decrypt .", "Is a directory");
    // The null scheme uses no key, so no count of operations is written.
    check_cannot_run("clhsm suci decrypt >/dev/full", "cannot write", "suci-0-208-93-0-0-0-00007487\n");
    check_cannot_run("clhsm suci decrypt --partition other", "no partition 'other', only 'core'");
    CHECK_HAS(run("CLHSM_PIN=wrong clhsm suci decrypt").err, "the PIN is wrong");
    output_of("clhsm key list"); // which clears the count of wrong PINs
    check_cannot_run("env -u CLHSM_PIN setsid -w clhsm key list", "set CLHSM_PIN or give --pin-file");
    check_cannot_run("CLHSM_HOME=elsewhere clhsm key list", "clhsm init");
    check_cannot_run("OCL_ICD_VENDORS=/nonexistent CLHSM_DEVICE=gpu clhsm suci decrypt", "no such OpenCL device", list);
    CHECK(run("clhsm key list --pin hunter2").err.find("hunter2") == std::string::npos);
    CHECK_HAS(output_of("clhsm key import --hn-id 1 --profile A a.key"), "Already have");
}

TEST_CASE_METHOD(Provisioned, "With several partitions one must be named, and its PIN may come from a file",
                 "[programs]") {
    put("pin", "\xef\xbb\xbf pass word \r\n");
    output_of("clhsm init --label edge --pin-file pin");
    check_cannot_run("clhsm key list", "give --partition with one of 'core', 'edge'");
    CHECK(output_of("CLHSM_PIN='pass word' clhsm key list --partition edge --json") == "[]\n");
    CHECK_HAS(output_of("clhsm --partition core key list --json"), "\"hn_id\": 1,\n    \"profile\": \"A\"");
}

TEST_CASE_METHOD(Shell, "Commands that run at once take no label or key id twice", "[programs]") {
    run("for i in 1 2 3 4; do clhsm init --label same & done; wait");
    CHECK(lines_of(run("for i in 1 2 3 4; do clhsm key generate --hn-id 5 --profile A & done; wait").out).size() == 1);
    CHECK(lines_of(output_of("clhsm key list")).size() == 2);
}

TEST_CASE_METHOD(Shell, "Devices are listed with their self-tests, also with no OpenCL platform", "[programs]") {
    const std::vector<std::string> lines =
        lines_of(output_of("OCL_ICD_VENDORS=/nonexistent CLHSM_DEVICE=gpu clhsm devices"));
    REQUIRE(lines.size() == 3);
    CHECK((lines[1].starts_with("0      openssl") && lines[1].ends_with("passed") &&
           lines[2].starts_with("1      native") && lines[2].ends_with("passed")));
}

} // namespace clhsm::test

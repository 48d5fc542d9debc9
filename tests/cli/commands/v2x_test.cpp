#include "cli/input/iso_time.h"
#include "support/utc.h"
#include "tests/support/shell.h"

#include <nlohmann/json.hpp>

namespace clhsm::test {
namespace {

struct SmallRoad : Shell {
    std::string verify = "clhsm v2x verify --trust pki/root.cert --authority pki/authority.cert ";
    std::string verdicts;

    void generate(const std::string& options) {
        output_of("rm -rf pki; clhsm v2x generate pki --vehicles 5 --seconds 1 --forgeries 20 " + options +
                  " >traffic");
        verdicts = read_file(directory.path() / "pki" / "verdicts.txt");
    }

    void check_stops(const std::string& command, const std::string& reason) const {
        const Outcome outcome = run(command);
        CHECK(outcome.status == 2);
        CHECK_HAS(outcome.err, reason);
    }
};

} // namespace

TEST_CASE_METHOD(SmallRoad, "Traffic in each format gets its verdicts, with no partition", "[rsu]") {
    for (const char* options :
         {"--format geonetworking", "--format wsmp --implicit", "--format pcap", "--format pcap --implicit"}) {
        generate(options);
        const Outcome outcome = run("cat traffic | " + verify + "--max-age 3600");
        CHECK((outcome.status == (verdicts.find("invalid") != std::string::npos ? 1 : 0) && outcome.err.empty()));
        CHECK(outcome.out == verdicts);
    }
    CHECK(!exists(home));
    check_stops("clhsm v2x generate pki", "exists already");
}

TEST_CASE_METHOD(SmallRoad, "The generated lists bring all the trust that the traffic needs", "[rsu]") {
    const std::string start = "clhsm v2x verify traffic --at capture --revoked pki/crl.oer --trust pki/";
    generate("--format pcap --crl-entries 9");
    CHECK(run(start + "manager.cert --trust pki/ectl.oer --trust pki/ctl.oer").out == verdicts);
    generate("--format pcap --implicit --revoked 2 --crl-entries 9");
    const Outcome outcome = run(start + "electors.cert --trust pki/chain.oer --summary");
    CHECK(outcome.out == verdicts);
    CHECK_HAS(outcome.err, "  revoked: its linkage value is listed\n        50  in all\n");
    CHECK_HAS(run(start + "root.cert --why").out, "is not known, or not trusted (missing ");
    CHECK_HAS(output_of("clhsm v2x show pki/chain.oer"), "\n    name: clhsm test authority\n");
    CHECK(output_of("clhsm v2x show --json traffic | grep -c '\"psid\":32,\"generated'") == "50\n");
    check_stops("clhsm v2x show pki/verdicts.txt", "no IEEE 1609.2 certificate, list or message");
}

TEST_CASE_METHOD(SmallRoad, "An old capture is checked at a given time or at its own, up to any damage", "[rsu]") {
    generate("--format pcap --at 2020-02-29T12:00+01:00");
    CHECK(run(verify + "--why traffic").out.starts_with("invalid: expired: its certificate has expired\n"));
    for (const char* time : {"2020-02-29T11:00:01Z", "capture"})
        CHECK(run(verify + "traffic --at " + time).out == verdicts);
    const Outcome cut = run("head -c -10 traffic | " + verify + "--at capture");
    CHECK((cut.status == 2 && verdicts.starts_with(cut.out) && std::count(cut.out.begin(), cut.out.end(), '\n') == 49));
    CHECK_HAS(cut.err, "cannot be read to its end");
    check_stops(verify + "--at 2021-02-29", "--at");
}

TEST_CASE_METHOD(SmallRoad, "A pcapng file of radiotap frames is read, and other frames are passed over", "[rsu]") {
    generate("--format geonetworking --at 2020-01-01");
    const std::string lines = read_file(directory.path() / "traffic");
    const auto block = [](std::uint32_t type, Bytes body) {
        body.resize((body.size() + 3) / 4 * 4);
        const auto size = static_cast<std::uint32_t>(body.size() + 12);
        return join({bytes_of_value(type), bytes_of_value(size), body, bytes_of_value(size)});
    };
    const auto packet = [&](const std::string& frame) {
        const Bytes bytes = hex("0000080000000000" + frame);
        const auto size = static_cast<std::uint32_t>(bytes.size());
        return block(6, join({Bytes(12), bytes_of_value(size), bytes_of_value(size), bytes}));
    };
    const std::string header = "0000" + std::string(36, 'f') + "0000";
    put("air", text_of(join({block(0x0a0d0d0a, hex("4d3c2b1a01000000ffffffffffffffff")),
                             block(1, hex("7f00000000000000")), packet("8000" + header),
                             packet("0800" + header + "aaaa030000008947" + lines.substr(0, lines.find('\n')))})));
    CHECK(output_of(verify + "--at 2020-01-01 --json air").starts_with(R"({"frame":2,"verdict":"valid","psid":36,)"));
}

TEST_CASE_METHOD(SmallRoad, "Lists and certificates are read however they were saved", "[rsu]") {
    generate("--at 2020-01-01");
    const std::string at = " --at 2020-01-01T00:00:01 ";
    for (const char* command : {"iconv -t UTF-16", R"(sed 's/../& /g; s/$/\r/')", R"(sed 's/.*/"0x\U&"/; G')"})
        CHECK(run(command + (" traffic | " + verify + at)).out == verdicts);
    for (const char* command : {"cat", "cat; echo", "echo '# ours'; od -An -v -tx1", "base64 | iconv -t UTF-16"})
        CHECK(run("cat pki/*.cert | (" + std::string(command) + ") >both; clhsm v2x verify --trust both traffic" + at)
                  .out == verdicts);
    CHECK(run(verify + "--why", "hello\n" + std::string(20000, '0')).out ==
          "invalid: malformed: the line is not hex\ninvalid: malformed: the line is too long: the limit is 16,384 "
          "bytes\n");
    CHECK_HAS(run(verify + "--summary", std::string(20000, '0')).err,
              " 1  malformed: the line is too long: the limit is 16,384 bytes\n");

    put("root.CRL", "");
    check_stops(verify + "--revoked root.CRL traffic", "'root.CRL': it is empty");
    put("revoked", "# none\r\n\r\n0123\r\n");
    check_stops(verify + "--revoked revoked traffic", "'revoked': line 3: a certificate's id has 16 or 20 hex digits");
    check_stops("head -c 50 pki/root.cert >cut; clhsm v2x verify --trust cut traffic", "it is cut short");
    check_stops("clhsm v2x verify --authority pki/authority.cert traffic", "issuer is not known");
}

TEST_CASE_METHOD(SmallRoad, "The unit signs with its own key in the module, and with no other", "[rsu]") {
    LoggedIn::prepare(home);
    output_of("clhsm key generate --label other --type P-256");
    const std::string sign = "clhsm v2x sign --certificate pki/unit.cert ";
    for (const std::string curve : {"brainpoolP384r1", "P-256"}) {
        output_of("clhsm key generate --label " + curve + " --type " + curve);
        generate("--label " + curve);
        const std::string messages =
            output_of(sign + "--psid 0x82 --certificate-every 2 --label " + curve, "c0ffee\n00\n");
        const std::string results = output_of(verify + "--max-age 3600 --json", messages);
        CHECK_HAS(results, "\"payload\":\"c0ffee\"}\n{\"verdict\":\"valid\",\"psid\":130,");
        CHECK(run(verify, messages.substr(messages.find('\n'))).out == "invalid: unknown signer\n");
    }
    check_stops("echo 00 | " + sign + "--psid 37 --label P-256", "a DENM must carry its certificate and its location");
    output_of("clhsm v2x install --label own --key P-256 --trust pki/authority.cert pki/unit.cert");
    CHECK(output_of("echo 00 | clhsm v2x sign --label own --psid 37 --position 42,-83 | " + verify +
                    "--max-age 3600 --position 42,-83 --distance 9 --country 840") == "valid\n");
    check_stops(sign + "--psid 130 --label other", "is not the certificate's");
    check_stops(sign + "--psid 130 --label none", "no EC private key");
    check_stops("echo 00 | " + sign + "--psid 1 --label P-256", "does not permit PSID 1");
    check_stops("echo 00 | " + sign + "--psid 130 --label P-256 --at 2010-01-01", "not valid at that time");
}

TEST_CASE_METHOD(SmallRoad, "An implicit unit certificate comes with a new key, and never for an old one", "[rsu]") {
    LoggedIn::prepare(home);
    generate("--implicit --label unit");
    CHECK(read_file(directory.path() / "pki" / "unit.cert").starts_with(text_of(hex("000301"))));
    CHECK(output_of("echo 00 | clhsm v2x sign --label unit --certificate pki/unit.cert --trust pki/authority.cert "
                    "--psid 32 | " +
                    verify + "--max-age 3600") == "valid\n");
    check_stops("clhsm v2x generate other --implicit --label unit", "cannot be made for the existing key 'unit'");
    CHECK(!exists(directory.path() / "other" / "root.cert"));
}

TEST_CASE_METHOD(SmallRoad, "A profile that cannot be read is refused with the part that is wrong", "[rsu]") {
    for (const auto& [profile, reason] : {std::pair("36", "needs a PSID"),
                                          {"cam:age=1", "needs a PSID"},
                                          {"36:age=-1", "'-1' is neither"},
                                          {"36:age=2s", "'2s' is neither"},
                                          {"36:age=", "'' is neither"},
                                          {"36:age=nan", "'nan' is neither"},
                                          {"36:repeats=1", "yes nor no"},
                                          {"36:old=1", "'old' is none of"}})
        check_stops(std::string("clhsm v2x verify --profile ") + profile, reason);
}

TEST_CASE_METHOD(SmallRoad, "The example of the RSU library runs", "[rsu]") {
    generate("--format wsmp --implicit");
    const std::string lines = read_file(directory.path() / "traffic");
    CHECK(output_of("example-rsu pki/authority.cert", text_of(hex(lines.substr(0, lines.find('\n'))))) ==
          "standard input: valid, PSID 32, 86 bytes\n");
}

TEST_CASE_METHOD(Shell, "The road benchmark checks every verdict, in batches and as a stream", "[rsu]") {
    CHECK_HAS(output_of("clhsm-bench v2x --crl-entries 9 --count 300 --runs 2 --implicit --json"),
              R"("checked":600,"calls":"batch")");
    CHECK_HAS(output_of("clhsm-bench v2x --crl-entries 9 --count 100 --runs 2 --replay-cost"), "replay_cost_percent");
    CHECK_HAS(output_of("clhsm-bench v2x --crl-entries 9 --count 100 --runs 2 --implicit --crl-cost"),
              "crl_cost_percent");
    CHECK_HAS(output_of("clhsm-bench v2x --crl-entries 9 --reloads --rate 200 --count 50 --runs 1 --vehicles 2 --json"),
              R"("p99_ms":)");
}

TEST_CASE("A time is read in ISO 8601's usual forms", "[text]") {
    for (const char* text :
         {"2019-11-21T13:27:55Z", "2019-11-21 13:27:55", "2019-11-21T14:57:55.000+01:30", "20191121T082755-05"})
        CHECK(cli::parse_iso_time(text) == std::optional<std::int64_t>(1574342875000000));
    CHECK(utc_with_fraction(cli::parse_iso_time("2024-02-29T00:00:00.0501239Z").value_or(0), 6) ==
          "2024-02-29T00:00:00.050123Z");
    CHECK(cli::parse_iso_time("2019-11-21T13:28+01:00") == std::optional<std::int64_t>(1574339280000000));
    CHECK(cli::parse_iso_time("9999-12-31") == std::optional<std::int64_t>(253402214400000000));
    for (const char* text :
         {"", "2019", "2019-13-01", "2019-02-30", "2019-11-21T25:00", "2019-11-21T13:27:55Zx", "21/11/2019"})
        CHECK(!cli::parse_iso_time(text));
}

TEST_CASE_METHOD(Shell, "A production car's messages come out right", "[published-road]") {
    const std::filesystem::path folder = environment("CLHSM_TEST_VECTORS");
    if (!exists(folder / "road-messages.json"))
        SKIP_TEST("CLHSM_TEST_VECTORS does not name a folder with road-messages.json");
    const auto vectors = nlohmann::json::parse(read_file(folder / "road-messages.json"));
    for (const auto& vector : vectors) {
        const bool is_valid = vector.at("expect").get<std::string>().starts_with("signature valid");
        const auto result = nlohmann::json::parse(
            run("clhsm v2x verify --signature-only --json", vector.at("message").get<std::string>()).out);
        CHECK((result.at("signer") == vector.at("signer") &&
               result.at("verdict") == (is_valid ? "valid" : "unknown signer")));
    }
    const std::string frames = read_file(folder / "road-frames.hex");
    CHECK(run("clhsm v2x verify --signature-only", frames + frames).out ==
          "invalid: unknown signer\nvalid\nvalid\nvalid\n");
    CHECK(run("clhsm v2x verify", frames).out == "invalid: unknown signer\ninvalid: untrusted\n");
}

} // namespace clhsm::test

#include "tests/clients/sidf/sidf.h"

namespace clhsm::test {
namespace {

struct CoreFiles : Shell {
    std::string a{host::suci_a_examples.private_key};
    std::string b{host::suci_b_examples.private_key};
    std::string public_a = "5a8d38864820197c3394b92613b20b91633cbd897119273bf8e4a6f4eec0a650";
    std::string public_b = "0272da71976234ce833a6907425867b82e074d44ef907dfb4b3e21c1c2256ebcd1";

    CoreFiles() {
        LoggedIn::prepare(home);
        create_directories(directory.path() / "etc" / "hnet");
        put("etc/hnet/a.key", text_of(hex("302e020100300506032b656e04220420" + a)));
        put("etc/hnet/b.key", text_of(hex("30310201010420" + b + "a00a06082a8648ce3d030107")));
    }

    static std::string hnet(int id, int scheme, const std::string& file) {
        return "    - id: " + std::to_string(id) + "\n      scheme: " + std::to_string(scheme) +
               "\n      key: " + file + "\n";
    }
    static std::string profile(int scheme, const std::string& key, const std::string& more = "") {
        return "    - ProtectionScheme: " + std::to_string(scheme) + " # a comment\n      PrivateKey: " + key + "\n" +
               more;
    }

    void check_both_work(unsigned id_a, unsigned id_b) const {
        CHECK(output_of("clhsm suci decrypt",
                        published_suci(Scheme::profile_a, id_a) + "\n" + published_suci(Scheme::profile_b, id_b)) ==
              "imsi-274012001002086\nimsi-274012001002086\n");
    }

    void check_imports_nothing(const std::string& core, const std::string& yaml, const std::string& reason) const {
        put("etc/udm.yaml", yaml);
        const std::string before = read_file(store);
        const Outcome outcome = run("clhsm key import --from " + core + " etc/udm.yaml");
        INFO(yaml.substr(0, 500));
        CHECK((outcome.status == 2 && outcome.out.empty() && read_file(store) == before));
        CHECK_HAS(outcome.err, reason);
        CHECK_HAS(outcome.err, "no key was imported");
        CHECK(outcome.err.find(a.substr(8, 16)) == std::string::npos);
    }
};

} // namespace

TEST_CASE_METHOD(CoreFiles, "Open5GS's keys keep their ids, however its file was saved", "[sidf]") {
    put("etc/udm.yaml", "udm:\n  hnet:\n" + hnet(254, 2, (directory.path() / "etc/hnet/b.key").string()) +
                            hnet(30, 1, "hnet/a.key") + "#  hnet:\n#    - id: 3\n  sbi:\n    server: []\n");
    const auto table = [&](const std::string& state, const std::string& heading) {
        return "hn_id  profile  " + heading + "  public_key\n30     A        " + state + "  " + public_a +
               "\n254    B        " + state + "  " + public_b + "\n";
    };
    CHECK(output_of("clhsm key import --from open5gs etc/udm.yaml") == table("imported", "state   "));
    check_both_work(30, 254);
    for (const std::string command : {"iconv -t UTF-16", R"(sed 's/$/\r/')", R"(tr '\n' '\r' <)"}) {
        CHECK(output_of(command + " etc/udm.yaml >etc/saved.yaml; clhsm key import --from Open5GS etc/saved.yaml") ==
              table("present", "state  "));
    }
    // As versions before 2.7 have it, and with a lone entry.
    CHECK_HAS(output_of("clhsm key import --from open5gs --json -", "hnet: {id: '7', scheme: 1, key: etc/hnet/a.key}"),
              "\"hn_id\": 7");
}

TEST_CASE_METHOD(CoreFiles, "free5GC's keys get their places in its list as ids", "[sidf]") {
    const std::string digits(64, '1'); // which YAML would take for a number
    const Outcome outcome = run(
        "clhsm key import --from free5gc -",
        "configuration:\n  SuciProfile:\n" + profile(2, b, "      PublicKey: " + public_b + "\n") + profile(0, digits) +
            profile(1, "'" + a + "'", "      PublicKey: " + digits + "\n") + profile(1, digits));
    CHECK(outcome.status == 0);
    CHECK(outcome.err ==
          "clhsm: warning: the PublicKey of id 3 does not belong to its PrivateKey; SIMs need the one below\n");
    CHECK_HAS(outcome.out,
              "4      A        imported  " + to_hex(reference::public_key(Scheme::profile_a, hex(digits))));
    check_both_work(3, 1);
}

TEST_CASE_METHOD(CoreFiles, "One bad entry keeps all keys out, and the error names its line", "[sidf]") {
    output_of("clhsm key generate --hn-id 5 --profile A");
    const std::string open5gs = "udm:\n  hnet:\n" + hnet(1, 1, "hnet/a.key");
    check_imports_nothing("open5gs", open5gs + hnet(2, 2, "missing.key"), "line 6: cannot read './missing.key'");
    check_imports_nothing("open5gs", open5gs + hnet(2, 1, "hnet/b.key"), "but the entry's scheme says A");
    check_imports_nothing("open5gs", open5gs + hnet(1, 2, "hnet/b.key"), "id 1 is given twice");
    check_imports_nothing("open5gs", open5gs + hnet(5, 2, "hnet/b.key"), "id 5 already holds another key");
    check_imports_nothing("open5gs", open5gs + hnet(256, 2, "hnet/b.key"), "0 to 255");
    check_imports_nothing("open5gs", open5gs + hnet(2, 3, "hnet/b.key"), "scheme must be 1");
    check_imports_nothing("open5gs", open5gs + hnet(2, 1, a), "seems to be a key itself");
    check_imports_nothing("open5gs", open5gs + hnet(2, 1, "hnet/" + a + ".key"), "is not quoted");
    check_imports_nothing("open5gs", open5gs + "    - id: 2\n", "line 6: the entry has no scheme");
    check_imports_nothing("free5gc", open5gs, "try --from open5gs");

    const std::string free5gc = "configuration:\n  SuciProfile:\n" + profile(1, a);
    check_imports_nothing("free5gc", free5gc + profile(2, std::string(64, 'f')), "the key with id 2");
    check_imports_nothing("free5gc", free5gc + profile(1, a.substr(1)), "line 5: the key has 63 hex digits");
    check_imports_nothing("free5gc", free5gc + profile(1, "*" + a), "line 6: this is not YAML");
    check_imports_nothing("free5gc", "info:\n\ta: 1\n\tb: 2\nconfiguration:\n\tc:\n\t\t- d: 3\n", "not tabs");
    check_imports_nothing("free5gc", "# a spreadsheet\n,id,key\n", "line 2: this is not YAML");
    check_imports_nothing("free5gc", "", "there is no key under");
    check_imports_nothing("free5gc", std::string(100000, '['), "this is not YAML");
    check_imports_nothing("free5gc", std::string(2 << 20, ' '), "too large");
}

TEST_CASE_METHOD(Shell, "A public key is printed as UERANSIM, pySim and a SIM's file take it", "[sidf]") {
    provision();
    const std::string a = "5a8d38864820197c3394b92613b20b91633cbd897119273bf8e4a6f4eec0a650";
    CHECK(output_of("clhsm key public --hn-id 1 --format ueransim") ==
          "protectionScheme: 1\nhomeNetworkPublicKey: '" + a + "'\nhomeNetworkPublicKeyId: 1\n");
    CHECK(output_of("clhsm key public --hn-id 1 --format pysim") ==
          R"({"prot_scheme_id_list":[{"priority":0,"identifier":1,"key_index":1}],)"
          R"("hnet_pubkey_list":[{"hnet_pubkey_identifier":1,"hnet_pubkey":")" +
              a + "\"}]}\n");
    CHECK(output_of("clhsm key public --hn-id 2 --format calc-info") ==
          "a0020201a12680010281210272da71976234ce833a6907425867b82e074d44ef907dfb4b3e21c1c2256ebcd1\n");
}

} // namespace clhsm::test

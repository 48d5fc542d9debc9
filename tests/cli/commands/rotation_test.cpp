// The evidence and the steps for replacing a home-network key, on one home.
#include "tests/cli/commands/key_counts.h"

namespace clhsm::test {

TEST_CASE_METHOD(Provisioned, "Each key's uses are counted by result, on every route", "[operator]") {
    const std::string route = GENERATE("batch", "ecies", "ecdh");
    const std::string decrypt = "clhsm suci decrypt --uri 'pkcs11:?x-route=" + route + "'";
    CHECK(counts_in(output_of("clhsm key list --json")) == "1:0,0,0,0 2:0,0,0,0");

    const auto start = static_cast<std::uint64_t>(std::time(nullptr));
    CHECK(run(decrypt, times(700, good_suci(1)) + times(30, forged_suci(1)) + times(5, good_suci(9))).status == 1);
    CHECK(run(decrypt, times(2, good_suci(9)) + good_suci(200)).status == 1);
    const std::string listed = output_of("clhsm key list --json");
    // On that route the module never sees a MAC.
    CHECK(counts_in(listed) == (route == "ecdh" ? "1:730,0,0,0 2:0,0,0,0" : "1:700,30,0,0 2:0,0,0,0"));
    const nlohmann::json keys = nlohmann::json::parse(listed);
    CHECK(keys[0].at("last_use").get<std::string>() >= utc_seconds(static_cast<std::time_t>(start)));
    CHECK(keys[1].at("last_use").is_null());

    const nlohmann::json unknown = nlohmann::json::parse(output_of("clhsm key list --unknown --json"));
    REQUIRE(unknown.size() == 2);
    CHECK(unknown[0].at("unknown_hn_id") == 9);
    CHECK(unknown[0].at("sucis") == 7);
    CHECK(unknown[1].at("unknown_hn_id") == 200);
    CHECK_HAS(output_of("clhsm key list"), "unknown_hn_id");
}

TEST_CASE_METHOD(Provisioned, "A key that takes over an id starts with no counts", "[operator]") {
    output_of("clhsm suci decrypt", good_suci(1));
    output_of("clhsm key delete --hn-id 1 --yes");
    output_of("clhsm key import --hn-id 1 --profile A -", host::suci_a_examples.private_key);
    CHECK(counts_in(output_of("clhsm key list --json")) == "1:0,0,0,0 2:0,0,0,0");
}

TEST_CASE_METHOD(Provisioned, "A suspended key refuses on every route until it is resumed", "[operator]") {
    CHECK_HAS(output_of("clhsm key suspend --hn-id 1"), "Suspended");
    for (const std::string route : {"batch", "ecies", "ecdh"}) {
        INFO(route);
        CHECK_HAS(run("clhsm suci decrypt --uri 'pkcs11:?x-route=" + route + "'", good_suci(1)).out, "suspended");
    }
    const std::string listed = output_of("clhsm key list --json");
    CHECK(counts_in(listed) == "1:0,0,0,3 2:0,0,0,0");
    CHECK(nlohmann::json::parse(listed)[0].at("state") == "suspended");
    CHECK_HAS(run("CLHSM_PIN=\"crypto user's pin\" clhsm key resume --hn-id 1 --role user").err, "crypto officer");

    output_of("clhsm key resume --hn-id 1");
    CHECK(output_of("clhsm suci decrypt", good_suci(1)) == "imsi-274012001002086\n");
    const std::string log = output_of("clhsm audit show");
    CHECK_HAS(log, "CKA_CLHSM_SUSPENDED=false->true");
    CHECK_HAS(log, "CKA_CLHSM_SUSPENDED=true->false");
}

TEST_CASE_METHOD(Provisioned, "Two keys share an id, and each counts only its own SUCIs", "[operator]") {
    CHECK_HAS(run("clhsm key generate --hn-id 1 --profile A").err, "--share-id");
    CHECK_HAS(run("clhsm key generate --hn-id 1 --profile A --share-id").err, "needs --label");
    const std::string fresh = output_of("clhsm key generate --hn-id 1 --profile A --share-id --label new");
    CHECK_HAS(run("clhsm key generate --hn-id 1 --profile A --share-id --label new").err, "with that label");
    CHECK(output_of("clhsm key public --hn-id 1 --label new") == fresh);
    for (const std::string verb : {"public", "suspend", "delete --yes", "set --end-date 2030-01-01"})
        CHECK_HAS(run("clhsm key " + verb + " --hn-id 1").err, "pick one with --label");

    const std::string supi = "imsi-274012001002086\n";
    const std::string sucis =
        times(3, good_suci(1)) + output_of("clhsm suci encrypt --hn-id 1 --label new --mnc-digits 3", times(5, supi));
    CHECK(output_of("clhsm suci decrypt", sucis) == times(8, supi));
    CHECK(counts_in(output_of("clhsm key list --json")) == "1:3,0,0,0 1:5,0,0,0 2:0,0,0,0");

    // The old key's phones must try again, and not give up as they would after a wrong MAC.
    output_of("clhsm key suspend --label 'home-network key 1'");
    const std::string answers = run("clhsm suci decrypt", sucis).out;
    CHECK(answers.ends_with(times(5, supi)));
    CHECK(answers.starts_with("error: the attributes of key id 1"));
    CHECK(counts_in(output_of("clhsm key list --json")) == "1:10,0,0,0 1:3,0,0,3 2:0,0,0,0");
}

TEST_CASE_METHOD(Provisioned, "A SIM's file lists several keys as TS 31.121 does", "[operator]") {
    output_of("clhsm key import --hn-id 30 --profile A -", host::suci_a_examples.private_key);
    output_of("clhsm key import --hn-id 27 --profile B -", host::suci_b_examples.private_key);
    // Section 4.9.4, without its entry for the null scheme.
    const std::string a = "5a8d38864820197c3394b92613b20b91633cbd897119273bf8e4a6f4eec0a650";
    const std::string b = "0272da71976234ce833a6907425867b82e074d44ef907dfb4b3e21c1c2256ebcd1";
    CHECK(output_of("clhsm key public --hn-id 27,30 --format calc-info") ==
          "a00402010102a14b80011b8121" + b + "80011e8120" + a + "\n");
    CHECK(output_of("clhsm key public --hn-id 30 --hn-id 27") == a + "\n" + b + "\n");
    const nlohmann::json file = nlohmann::json::parse(output_of("clhsm key public --hn-id 27,30 --format pysim"));
    CHECK(file.at("prot_scheme_id_list")[1] == nlohmann::json{{"priority", 1}, {"identifier", 1}, {"key_index", 2}});
    CHECK(file.at("hnet_pubkey_list")[1].at("hnet_pubkey") == a);
    CHECK_HAS(run("clhsm key public --hn-id 27,27").err, "twice");
    CHECK_HAS(run("clhsm key public --hn-id 27,30 --format ueransim").err, "one key");
    CHECK_HAS(run("clhsm key public --hn-id 27,256").err, "0 to 255");
}

TEST_CASE_METHOD(Provisioned, "A generated home-network key moves only under a trusted key", "[operator]") {
    LoggedIn::prepare(directory.path() / "other");
    output_of("CLHSM_HOME=other clhsm key generate --label mover --type rsa-2048 --use wrap,unwrap");
    output_of("CLHSM_HOME=other clhsm key public --label mover | clhsm key import --label mover --use wrap -");
    output_of("clhsm key generate --hn-id 7 --profile A --extractable");
    CHECK_HAS(run("clhsm key wrap --hn-id 7 --with mover").err, "trusted");
    output_of("clhsm key trust --label mover");
    CHECK_HAS(run("clhsm key wrap --hn-id 1 --with mover").err, "CKA_EXTRACTABLE");

    for (const auto& [id, profile] : {std::pair("10", "A"), {"11", "B"}, {"12", "mlkem1024"}, {"13", "xwing"}}) {
        INFO(profile);
        const std::string name = std::string(" --hn-id ") + id;
        const std::string kind = name + " --profile " + profile;
        const std::string half = output_of("clhsm key generate --extractable" + kind);
        output_of("CLHSM_HOME=other clhsm key unwrap --with mover" + kind,
                  output_of("clhsm key wrap --with mover" + name));
        CHECK(output_of("CLHSM_HOME=other clhsm key public" + name) == half);
        const std::string suci = output_of("clhsm suci encrypt --mnc-digits 2" + name, "imsi-001011234567891");
        CHECK(output_of("CLHSM_HOME=other clhsm suci decrypt", suci) == "imsi-001011234567891\n");
    }
    const std::string wrapped = output_of("clhsm key wrap --with mover --hn-id 7");
    CHECK(run("CLHSM_HOME=other clhsm key unwrap --with mover --hn-id 7 --profile B", wrapped).status == 2);
    CHECK_HAS(run("CLHSM_HOME=other clhsm key unwrap --with mover --hn-id 10 --profile A", wrapped).err, "already");
}

} // namespace clhsm::test

// Which keys count as home-network keys, and when.
#include "tests/clients/sidf/sidf.h"

#include <nlohmann/json.hpp>

namespace clhsm::test {

TEST_CASE_METHOD(Shell, "A signing key with a one-byte id is no home-network key", "[sidf]") {
    LoggedIn::prepare(home);
    put("key", text_of(hex("30310201010420" + to_hex(test_key(Scheme::profile_b)) + "a00a06082a8648ce3d030107")));
    output_of(
        "clhsm key import --label e --id 65 --use sign,decrypt key && clhsm key generate --label f --id 66 --type "
        "P-256");
    output_of("clhsm key generate --hn-id 2 --profile B");
    const auto listed = nlohmann::json::parse(output_of("clhsm key list --json"));
    CHECK((listed.size() == 1 && listed[0]["hn_id"] == 2));
    for (const char* command : {"key public --hn-id 101", "key public --hn-id 102", "suci encrypt --hn-id 102",
                                "key delete --hn-id 101 --yes", "key delete --hn-id 102 --yes"})
        CHECK(run(std::string("clhsm ") + command).status == 2);
    // Java refuses a whole token on which two private keys share an id.
    CHECK_HAS(run("clhsm key generate --hn-id 101 --profile A").err, "already holds another key");

    const std::string suci = published_suci(Scheme::profile_b, 101);
    CHECK_HAS(run("clhsm suci decrypt", suci).out, "unknown key id 101");
    for (const char* uses : {"sign,decrypt,derive", "decrypt"}) {
        output_of(std::string("clhsm key set --label e --use ") + uses);
        CHECK(output_of("clhsm suci decrypt", suci) == std::string(example_supi) + "\n");
    }
    CHECK(nlohmann::json::parse(output_of("clhsm key list --json")).size() == 2);
}

TEST_CASE_METHOD(Shell, "A home-network key opens SUCIs only between its dates, on every route", "[sidf]") {
    LoggedIn::prepare(home);
    output_of("clhsm key import --hn-id 1 --profile A -", host::suci_a_examples.private_key);
    const std::string suci = published_suci(Scheme::profile_a, 1);
    for (const auto& [dates, status] : {std::pair("--end-date 2020-02-29", CLHSM_SIDF_FORBIDDEN_KEY),
                                        {"--start-date 9999-01-01 --end-date none", CLHSM_SIDF_FORBIDDEN_KEY},
                                        {"--start-date 2020-02-29 --end-date 9999-12-31", CLHSM_SIDF_OK}}) {
        output_of(std::string("clhsm key set --hn-id 1 ") + dates);
        for (const std::string route : {"batch", "ecies", "ecdh"})
            CHECK(Sidf("pkcs11:?x-route=" + route).one(suci).status == status);
    }
    CHECK_HAS(output_of("clhsm key list --all"), "start=2020-02-29,end=9999-12-31");
    for (const std::string date : {"2021-02-29", "01/02/2024", "20240101"})
        CHECK_HAS(run("clhsm key set --hn-id 1 --end-date " + date).err, "needs a date");
}

} // namespace clhsm::test

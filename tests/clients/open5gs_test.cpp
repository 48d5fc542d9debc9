#include "tests/clients/sidf.h"

namespace clhsm::test {
namespace {

constexpr const char* shimmed_udm =
    "ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=\"$(dirname \"$MODULE\")/libclhsm-open5gs.so\" pretend-udm ";

} // namespace

TEST_CASE_METHOD(Shell, "The shim gives Open5GS its SUPIs in its own memory, and logs reasons alone", "[sidf]") {
    provision();
    const std::string sucis = published_suci(Scheme::profile_a, 1) + " " + published_suci(Scheme::profile_b, 2) +
                              " imsi-001010000000001 " + published_suci(Scheme::profile_a, 9) +
                              " suci-1-example.org-0-0-0-someone suci-0-001-01-0-0-0-%s%n other";
    CHECK(output_of("pretend-udm " + published_suci(Scheme::profile_a, 1)) == "serving\nnone\n");
    const Outcome outcome = run(shimmed_udm + sucis);
    CHECK(outcome.out ==
          "serving\nimsi-274012001002086\nimsi-274012001002086\nimsi-001010000000001\nnone\nnone\nnone\nnone\n");
    CHECK_HAS(outcome.err, "level 4: clhsm: SUCIs are de-concealed in the token, by route batch");
    CHECK_HAS(outcome.err, "level 2: clhsm: SUCI refused: unknown key id 9");
    CHECK_HAS(outcome.err, "Open5GS has only IMSIs");
    for (const char* secret : {"001002086", "someone"}) CHECK(outcome.err.find(secret) == std::string::npos);
}

TEST_CASE_METHOD(Shell, "The UDM does not start without its token, nor ask to be restarted with a wrong PIN",
                 "[sidf]") {
    provision();
    for (const auto& [variable, status, reason] :
         {std::tuple("CLHSM_SIDF_URI=pkcs11:token=edge ", 255, "one of 'core'"),
          {"CLHSM_SIDF_URI=core ", 1, "no PKCS#11 URI"},
          {"CLHSM_PIN=wrong ", 1, "the PIN is wrong"}}) {
        const Outcome outcome = run(std::string(variable) + shimmed_udm);
        CHECK((outcome.status == status && outcome.out.empty()));
        CHECK_HAS(outcome.err, reason);
    }
}

TEST_CASE_METHOD(Shell, "The example of the SIDF library runs", "[sidf]") {
    provision();
    CHECK(output_of("example-sidf pkcs11:token=core " + published_suci(Scheme::profile_b, 2)) ==
          "imsi-274012001002086\n");
}

} // namespace clhsm::test

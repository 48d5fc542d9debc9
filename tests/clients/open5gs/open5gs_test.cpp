#include "tests/clients/sidf/sidf.h"
#include "tests/support/subscribers.h"

namespace clhsm::test {
namespace {

constexpr const char* shimmed_udm =
    "ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=\"$(dirname \"$MODULE\")/libclhsm-open5gs.so\" pretend-udm ";

struct Daemons : Subscribers {
    Daemons() : Subscribers("--quintets") {}

    static std::string daemon(const std::string& name, const std::string& auts = card::auts) {
        const std::string library = name == "udm" ? "" : "-" + name;
        return "ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=\"$(dirname \"$MODULE\")/libclhsm-open5gs" + library +
               ".so\" pretend-daemon " + name + " " + (name == "udr" ? "" : card::rand + " " + auts);
    }
    std::string through_udm(const std::string& document, const std::string& auts = card::auts) const {
        return output_of(daemon("udm", auts) + " $(" + daemon("udr") + " \"$(cat)\")", document);
    }
    std::string through_hss(const std::string& document) const {
        return output_of(daemon("hss") + " \"$(cat)\"", document);
    }
};

} // namespace

TEST_CASE_METHOD(Daemons, "Wrapped keys reach the token from the database, and plain ones stay Open5GS's", "[sidf]") {
    const std::string vector_line = card::autn + card::kausf + card::xres_star + "\n";
    const std::string with_op =
        output_of(import_with("--format open5gs"), "imsi,ki,op\n001010000000001," + card::ki + "," + card::op);
    std::string document = output_of(import_with("--format open5gs"), card::file);
    for (const std::string& one : {document, with_op}) {
        CHECK(through_udm(one) == vector_line + "000000001234\n");
        CHECK(through_hss(one) ==
              "000000001234\nimsi-1 has SQN 32\n" + card::autn + card::ck_and_ik + card::res + "\n");
    }
    CHECK(through_udm(document, std::string(28, '0')) == vector_line + "401\n");

    // The web interface leaves the label when a plain key is typed in.
    const std::string plain =
        R"({"protectionParameterId":"first","security":{"k":")" + card::ki + R"(","opc":")" + card::opc + "\"}}";
    CHECK_HAS(output_of(daemon("udr") + " \"$(cat)\"", plain), "encPermanentKey " + card::ki + "\n");
    CHECK(through_udm(plain) == std::string(128, '0') + "\n401\n");
    CHECK(through_hss(plain).ends_with("has SQN 32\n" + std::string(112, '0') + "\n"));

    output_of("clhsm key delete --label first --yes");
    CHECK(through_udm(document) == "504\n504\n");
    CHECK(through_hss(document) == "no resynchronisation\nno vector\n");
    output_of("clhsm subscriber storage-key --label first");
    CHECK(through_udm(document) == "500\n500\n");
}

TEST_CASE_METHOD(Shell, "The shim gives Open5GS its SUPIs in its own memory, and logs reasons alone", "[sidf]") {
    provision();
    const std::string sucis = published_suci(Scheme::profile_a, 1) + " " + published_suci(Scheme::profile_b, 2) +
                              " imsi-001010000000001 " + published_suci(Scheme::profile_a, 9) +
                              " suci-1-example.org-0-0-0-someone suci-0-001-01-0-0-0-%s%n other";
    CHECK(output_of("pretend-udm " + published_suci(Scheme::profile_a, 1)) == "serving\n404\n");
    const Outcome outcome = run(shimmed_udm + sucis);
    CHECK(outcome.out ==
          "serving\nimsi-274012001002086\nimsi-274012001002086\nimsi-001010000000001\n404\n404\n404\n404\n");
    CHECK_HAS(outcome.err, "level 4: clhsm: SUCIs are de-concealed in the token, by route batch");
    CHECK_HAS(outcome.err, "level 2: clhsm: SUCI refused: unknown key id 9");
    CHECK_HAS(outcome.err, "Open5GS has only IMSIs");
    for (const char* secret : {"001002086", "someone"}) CHECK(outcome.err.find(secret) == std::string::npos);
}

TEST_CASE_METHOD(Shell, "A failure that is not the subscriber's gets a status after which the phone tries again",
                 "[sidf]") {
    provision();
    const std::string good = " " + published_suci(Scheme::profile_a, 1);
    const std::string nai = " type0.rid0.schid0.userid123456789@5gc.mnc015.mcc234.3gppnetwork.org";
    const std::string apart = " '!clhsm ";
    const Outcome outcome = run(shimmed_udm + nai + " other" + apart + "key set --hn-id 1 --end-date 2020-01-01 >&2'" +
                                good + apart + "key set --hn-id 1 --end-date none >&2'" + good + apart +
                                "partition delete --yes >&2'" + good + " suci-0-001-01-0-0-0-1 suci-0-junk");
    CHECK(outcome.out == "serving\n504\n404\n504\nimsi-274012001002086\n504\nimsi-001011\n404\n");
    CHECK_HAS(outcome.err, "SUCI refused for now: ambiguous MNC");
    std::filesystem::remove_all(home);
    provision();
    CHECK(output_of("CLHSM_SIDF_URI='pkcs11:?x-mnc-digits=2' " + (shimmed_udm + nai)) ==
          "serving\nimsi-23415123456789\n");
}

TEST_CASE_METHOD(Shell, "The quantum-safe examples open beside the others, by every route and in the shim", "[sidf]") {
    provision();
    const std::string examples = CLHSM_SOURCE_DIR "/examples/";
    output_of("clhsm key import --hn-id 12 --profile mlkem1024 '" + examples + "mlkem1024.key'");
    output_of("clhsm key import --hn-id 13 --profile xwing '" + examples + "xwing.key'");
    const std::string sucis = read_file(examples + "quantum-safe-sucis.txt") + published_suci(Scheme::profile_a, 1);
    const std::string supis = "imsi-001011234567891\nimsi-001011234567891\nimsi-274012001002086\n";
    CHECK(output_of(std::string(shimmed_udm) + "$(cat)", sucis) == "serving\n" + supis);
    for (const std::string route : {"batch", "ecies", "ecdh"})
        CHECK(output_of("clhsm suci decrypt --uri 'pkcs11:?x-route=" + route + "'", sucis) == supis);

    const std::string output = sucis.substr(sizeof "suci-0-001-01-0-c-12", std::size_t{2} * (1568 + 5 + 16));
    CHECK(output_of("clhsm suci decrypt", "0100f110f0ff0c0c" + output + "\nsuci-0-001-01-0-12-12-" + output) ==
          supis.substr(0, 42));
    const Outcome refused = run("clhsm suci decrypt", "suci-0-001-01-0-D-12-" + output + "\nsuci-0-001-01-0-c-12-00");
    CHECK_HAS(refused.out, "key id 12 is a profile mlkem1024 key, but the SUCI uses profile xwing");
    CHECK_HAS(refused.out, "too short");
    CHECK_HAS(output_of("clhsm key generate --hn-id 14 --profile X-Wing --format calc-info"),
              "a0020d01a18204c780010e818204c0");
    CHECK_HAS(output_of("clhsm key list"), "mlkem1024");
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

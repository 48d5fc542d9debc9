// OpenSSL checks each request.
#include "tests/network/network.h"

namespace clhsm::test {

TEST_CASE_METHOD(Provisioned, "A certificate request is signed by its key", "[operator]") {
    for (const std::string type : {"P-256", "P-384", "P-521", "secp256k1", "rsa-2048", "ed25519", "ed448"}) {
        INFO(type);
        output_of("clhsm key generate --label " + type + " --type " + type);
        output_of("clhsm key csr --label " + type + " --dns udm.example >request");
        CHECK_HAS(output_of("openssl req -in request -verify -noout 2>&1"), "verify OK");
        CHECK(output_of("openssl req -in request -pubkey -noout") == output_of("clhsm key public --label " + type));
    }
}

TEST_CASE_METHOD(Provisioned, "A certificate request has the names that were given, as text", "[operator]") {
    output_of("clhsm key generate --label site --type P-256");
    const std::string csr = "clhsm key csr --label site ";
    const std::string show = " | openssl req -noout -text -nameopt utf8,sep_semi_plus_space";
    const std::string text =
        output_of(csr +
                  R"(--subject '/C=DE/O=Müller\/Söhne, Ltd/CN=udm' --dns a.example --dns '*.b.example')"
                  " --ip 192.0.2.1 --ip 2001:db8::1 --uri urn:uuid:1,DNS:evil" +
                  show);
    CHECK_HAS(text, "Subject: C=DE; O=Müller/Söhne, Ltd; CN=udm\n");
    CHECK_HAS(text,
              "DNS:a.example, DNS:*.b.example, IP Address:192.0.2.1, IP Address:2001:DB8:0:0:0:0:0:1, "
              "URI:urn:uuid:1,DNS:evil\n");
    CHECK_HAS(output_of(csr + "--dns a.example" + show), "Subject: CN=a.example\n");
    for (const std::string wrong : {"", "--subject CN", "--subject /XY=1", "--subject /C=Germany", "--ip 1.2.3",
                                    "--subject /CN=a --dns 'a b'", "--subject /CN=a --dns ''"}) {
        INFO(wrong);
        const Outcome outcome = run(csr + wrong);
        CHECK(outcome.status == 2);
        CHECK(outcome.out.empty());
    }
    CHECK_HAS(run("clhsm key csr --hn-id 1 --dns a.example").err, "sign");
}

} // namespace clhsm::test

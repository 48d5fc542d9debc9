#include "tests/support/shell.h"

namespace clhsm::test {
namespace {

struct Objects : Shell {
    Objects() { LoggedIn::prepare(home); }
};

} // namespace

TEST_CASE_METHOD(Objects, "Keys and certificates import from the forms that OpenSSL writes, and pair up by id",
                 "[programs]") {
    put("steps", R"sh(set -e
        for algorithm in 'RSA -pkeyopt rsa_keygen_bits:1024' 'EC -pkeyopt group:brainpoolP384r1' ED448 X25519; do
            name=${algorithm%% *}
            openssl genpkey -algorithm $algorithm -out key.pem 2>/dev/null
            openssl pkey -in key.pem -pubout -out public.pem
            sed 's/^/  /; s/$/\r/' key.pem | clhsm key import --label $name - >&2
            openssl pkey -in key.pem -pubout -outform DER | clhsm key import --label $name - >&2
            clhsm key public --label $name | cmp - public.pem
            [ $name != RSA ] || openssl req -x509 -key key.pem -subj /CN=test | clhsm key import --label $name - >&2
        done
        clhsm key list --all | awk 'NR > 1 { print $3, $4 }' | uniq -c | awk '{ print $1, $3 }')sh");
    CHECK(output_of("sh steps") == "3 RSA\n2 EC\n2 ED448\n2 X25519\n");
    CHECK_HAS(run("clhsm key import --label X25519 key.pem").err, "is taken");
    CHECK_HAS(run("cat key.pem public.pem | clhsm key import --label two -").err, "give one at a time");
    CHECK_HAS(run("clhsm key import --label k -", "00112233").err, "for a secret key, give --type");
    CHECK_HAS(run("clhsm key import --label k --type aes-128 -", "00112233").err, "has 4 bytes, and its type needs 16");
    CHECK_HAS(run("clhsm key generate --label k --type rot-13").err, "--type takes");
    CHECK_HAS(run("clhsm key generate --profile A").err, "--hn-id");
}

TEST_CASE_METHOD(Objects, "A key is wrapped only as its attributes allow, and unwraps to the same key", "[programs]") {
    // RFC 5649 section 6.
    output_of("clhsm key import --label kek --type aes-192 --use wrap,unwrap -",
              "\"5840DF6E29B02AF1AB493B705BF16EA1AE8338F4DCC176A8\"\r\n");
    output_of("clhsm key import --label small --type generic-56 --extractable --wrap-with-trusted -", "466f7250617369");
    CHECK_HAS(run("clhsm key wrap --label small --with kek").err, "only with a trusted one");
    output_of("clhsm key trust --label kek");
    const std::string wrapped = output_of("clhsm key wrap --label small --with kek");
    CHECK(wrapped == "afbeb0f07dfbf5419200f2ccb50bb24f\n");
    output_of("clhsm key unwrap --label back --type generic-56 --extractable --with kek", wrapped);
    CHECK(output_of("clhsm key wrap --label back --with kek") == wrapped);

    output_of("clhsm key generate --label rsa --type rsa-1024 --use wrap,unwrap");
    output_of("clhsm key wrap --label back --with rsa | clhsm key unwrap --label again --type generic-56 --with rsa");
    output_of("clhsm key set --label back --new-label kept --unextractable --use verify");
    CHECK_HAS(run("clhsm key wrap --label kept --with kek").err, "CKA_EXTRACTABLE is false");
    CHECK_HAS(output_of("clhsm key list --all | grep kept | tr -s ' '"), "kept verify sensitive ");
    CHECK_HAS(output_of("clhsm audit show"), "key-wrapped");
}

TEST_CASE_METHOD(Objects, "Every use that a listing shows can be given and taken away", "[programs]") {
    const std::string uses = "clhsm key list --all | awk 'NR > 1 { print $1, $5 }'";
    output_of("clhsm key generate --label kem --type ML-KEM-512 --use decapsulate");
    CHECK(output_of(uses) == "public-key -\nprivate-key decapsulate\n");
    output_of("clhsm key set --label kem --use encapsulate");
    CHECK(output_of(uses) == "public-key encapsulate\nprivate-key -\n");
}

TEST_CASE_METHOD(Objects, "Deleting needs --yes, and a key on another curve is no home-network key", "[programs]") {
    output_of("clhsm key generate --label tls --type P-384 --id 01");
    const std::string point = output_of("clhsm key generate --hn-id 1 --profile B");
    CHECK(output_of("clhsm key public --hn-id 1") == point);
    const Outcome refusal = run("clhsm key delete --hn-id 1");
    CHECK_HAS(refusal.out, "Would delete private-key prime256v1");
    CHECK(refusal.status == 2);
    CHECK_HAS(run("clhsm key delete --yes").err, "say which key");
    output_of("clhsm key delete --hn-id 1 --yes");
    CHECK(output_of("clhsm key list --all | cut -d ' ' -f 1") == "class\npublic-key\nprivate-key\n");
    CHECK(output_of("clhsm key list --json") == "[]\n");
}

} // namespace clhsm::test

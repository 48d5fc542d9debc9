#include "cli/key_files/key_file.h"

#include "cli/input/input.h"
#include "tests/support/shell.h"

namespace clhsm::test {
namespace {

// "A" or "B" and the key in hex, or the reason for refusing it.
std::string parsed(std::string_view contents, std::optional<Scheme> profile = std::nullopt) {
    std::string result;
    const std::string refusal = thrown_by([&] {
        const cli::PrivateKey key = cli::parse_key_file(bytes_of(contents), profile);
        result = client::letter_of(key.profile) + to_hex(key.value);
    });
    return result + refusal;
}

// The test keys in DER, from which OpenSSL's command writes the other forms.
struct KeyFiles : Shell {
    std::string a{host::suci_a_examples.private_key};
    std::string b{host::suci_b_examples.private_key};

    KeyFiles() {
        put("a.der", text_of(hex("302e020100300506032b656e04220420" + a)));
        put("b.der", text_of(hex("30310201010420" + b + "a00a06082a8648ce3d030107")));
        put("b.bin", text_of(hex(b)));
        put("b.hex", b);
    }
};

} // namespace

TEST_CASE_METHOD(KeyFiles, "Bare key bytes are read however they were written down", "[text]") {
    for (const char* command : {"cat b.hex", "tr a-f A-F <b.hex; echo", R"(printf '"0x%s"\r\n' $(cat b.hex))",
                                R"(printf "\357\273\277 '%s' \n\n" $(cat b.hex))", "sed 's/../&:/g; s/:$//' b.hex",
                                "sed 's/../& /g' b.hex", "fold -w 16 b.hex", "sed 's/../0x&, /g' b.hex",
                                "printf 00; cat b.hex", "openssl pkey -in b.der -text -noout | sed -n '3,5p'",
                                "iconv -t UTF-16 b.hex", R"(printf '\376\377'; iconv -t UTF-16BE b.hex)",
                                "base64 b.bin", "base64 b.bin | tr +/ -_ | tr -d =", "cat b.bin"}) {
        INFO(command);
        CHECK(parsed(output_of(command), Scheme::profile_b) == "B" + b);
        CHECK_HAS(parsed(output_of(command)), "give --profile");
    }
}

TEST_CASE_METHOD(KeyFiles, "A key in PEM, DER or OpenSSL's listing shows its own profile", "[text]") {
    for (const char* command : {"cat b.der", "openssl ec -in b.der -inform DER", "openssl pkey -in b.der",
                                "openssl pkcs8 -topk8 -nocrypt -inform DER -in b.der -outform DER",
                                "openssl ecparam -name prime256v1; openssl ec -in b.der -inform DER",
                                R"(openssl pkey -in b.der | sed 's/$/\r/')", "openssl pkey -in b.der | sed 's/^/    /'",
                                R"(openssl pkey -in b.der | tr '\n' ' ')", "openssl pkey -in b.der | iconv -t UTF-16",
                                "openssl pkey -in b.der -text", "openssl pkey -in b.der -text -noout", "base64 b.der",
                                "od -An -tx1 -v b.der"}) {
        INFO(command);
        CHECK(parsed(output_of(command)) == "B" + b);
        CHECK_HAS(parsed(output_of(command), Scheme::profile_a), "for profile B, but --profile says A");
    }
    for (const char* command : {"cat a.der", "openssl pkey -in a.der", "openssl pkey -in a.der -text -noout"})
        CHECK(parsed(output_of(command)) == "A" + a);
}

TEST_CASE_METHOD(KeyFiles, "What is no home-network private key is refused for what it is, and never quoted",
                 "[text]") {
    const std::vector<std::pair<const char*, const char*>> cases{
        {"openssl pkey -in b.der -pubout", "public key"},
        {"openssl pkey -in a.der -pubout -outform DER", "public key"},
        {"openssl pkey -in b.der -text_pub -noout", "public key"},
        {"printf 02; cat b.hex", "public key"},
        {"openssl ecparam -name secp384r1 -genkey", "secp384r1"},
        {"openssl ecparam -name secp256k1 -genkey | openssl pkey -text -noout", "secp256k1"},
        {"openssl genpkey -algorithm ed25519", "ED25519"},
        {"openssl genpkey -algorithm ed25519 | openssl pkey -text -noout", "ED25519"},
        {"openssl genrsa 1024", "RSA"},
        {"openssl pkey -in b.der -aes128 -passout env:CLHSM_PIN", "encrypted"},
        {"openssl pkey -in a.der; openssl pkey -in b.der", "several private keys"},
        {"openssl pkey -in b.der | head -n 2", "cut short"},
        {"openssl pkey -in b.der | sed 3d", "damaged"},
        {"head -c 63 b.hex", "63 hex digits"},
        {"head -c 32 b.hex", "16 bytes"},
        {"sed s/f/x/ b.hex", "no private key in hex"},
        {"echo", "empty"}};
    for (const auto& [command, reason] : cases) {
        const std::string refusal = parsed(output_of(command), Scheme::profile_b);
        CHECK_HAS(refusal, reason);
        CHECK(refusal.find(b.substr(4, 8)) == std::string::npos);
    }
}

TEST_CASE_METHOD(KeyFiles, "A key under a passphrase is imported, with its certificates if it has a label",
                 "[programs]") {
    LoggedIn::prepare(home);
    put("secret", "p\u00e4ss word\n");
    output_of(
        "openssl req -x509 -newkey ed25519 -nodes -keyout ca.key -subj /CN=ca -out ca.pem && "
        "openssl pkey -in b.der -out b.pem && "
        "openssl req -key b.pem -subj /CN=own -CA ca.pem -CAkey ca.key -out own.pem");
    const std::string pkcs12 = "openssl pkcs12 -export -inkey b.pem -in own.pem -certfile ca.pem ";
    const std::string own_key = output_of("openssl pkey -in b.pem -pubout");
    int number = 0;
    for (const std::string& command :
         {pkcs12 + "-passout file:secret", pkcs12 + "-passout file:secret -legacy", pkcs12 + "-passout pass:",
          pkcs12 + "-passout file:secret -nomac", pkcs12 + "-passout file:secret -keypbe NONE -certpbe NONE",
          std::string("cat ca.pem own.pem; openssl pkey -in b.pem -aes128 -passout file:secret")}) {
        INFO(command);
        const std::string name = std::to_string(++number);
        output_of("(" + command + ") >file");
        const std::string report = output_of("clhsm key import --passphrase-file secret file --label " + name);
        CHECK(std::count(report.begin(), report.end(), '\n') == (number == 1 ? 3 : 2)); // the issuer only once
        CHECK(output_of("clhsm key public --class certificate --label " + name) == own_key);
        CHECK_HAS(output_of("clhsm key import --passphrase-file secret file --hn-id " + name), "profile B");
        CHECK(output_of("clhsm key public --hn-id " + name) == output_of("clhsm key public --hn-id 1"));
    }

    const std::string before = output_of("clhsm key list --all");
    for (const auto& [command, reason] : std::vector<std::pair<std::string, const char*>>{
             {pkcs12 + "-passout pass:other", "the passphrase is wrong"},
             {pkcs12 + "-passout pass:other -nomac", "the passphrase is wrong"},
             {pkcs12 + "-passout file:secret | head -c 900", "no key or certificate"},
             {"cat b.pem ca.pem", "none of the file's certificates is for its key"},
             {"cat b.pem ca.key own.pem", "several keys"}}) {
        const Outcome outcome = run("(" + command + ") | clhsm key import --passphrase-file secret --label x -");
        CHECK(outcome.status == 2);
        CHECK_HAS(outcome.err, reason);
    }
    // Encrypted PKCS#8 that asks for 2^31 - 1 iterations.
    put("slow", text_of(hex("302a301e060a2a864886f70d010c0103301004080000000000000000"
                            "02047fffffff"
                            "04080000000000000000")));
    CHECK_HAS(run("clhsm key import --label x slow").err, "10,000,000 iterations");
    CHECK(output_of("clhsm key list --all") == before);
}

TEST_CASE("UTF-16 decodes the same however it is cut into pieces", "[text]") {
    const Bytes encoded = hex("fffe6100fc00ac203dd800de0a00");
    for (std::size_t size = 1; size <= encoded.size(); size++) {
        TextDecoder decoder;
        Secret text;
        for (std::size_t at = 0; at < encoded.size(); at += size)
            decoder.decode(ByteView(encoded).subspan(at, std::min(size, encoded.size() - at)), text);
        decoder.decode({}, text);
        CHECK(text_of(text) == "a\u00fc\u20ac\U0001f600\n");
    }
    CHECK(to_hex(decode_text(hex("fffe610000dc6200"))) == "610062"); // half of a pair
    CHECK(to_hex(decode_text(hex("fffe610062"))) == "6100");
    CHECK_HAS(thrown_by([] { read_as_text(hex("61006200")); }), "byte-order mark");
}

TEST_CASE("Only well-formed UTF-8 is printable", "[text]") {
    CHECK(is_printable_utf8("a\u00fc\u20ac\U0001f600"));
    for (const char* broken : {"c080", "e080af", "eda080", "f4908080", "e282", "80", "c328", "e280ae"})
        CHECK(!is_printable_utf8(text_of(hex(broken))));
}

} // namespace clhsm::test

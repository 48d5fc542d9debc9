// These files are not ours to ship, so these run only where CLHSM_TEST_VECTORS names a folder that has them.
#include "host/crypto/mac.h"
#include "host/opencl/runtime.h"
#include "host/operations/ecqv.h"
#include "tests/opencl/cases.h"
#include "tests/support/backends.h"
#include "tests/support/shell.h"

#include <nlohmann/json.hpp>

namespace clhsm::test {

TEST_CASE("NIST's P-256 vectors come out right", "[published]") {
    std::ifstream file(std::filesystem::path(environment("CLHSM_TEST_VECTORS")) / "nist-p256.json");
    if (!file) SKIP_TEST("CLHSM_TEST_VECTORS does not name a folder with nist-p256.json");
    const auto vectors = nlohmann::json::parse(file);
    const auto field = [](const nlohmann::json& vector, const char* name) {
        return hex(vector.at(name).get<std::string>());
    };

    const std::map<std::string, host::Hash> hashes{{"SHA-1", host::Hash::sha1},
                                                   {"SHA-224", host::Hash::sha224},
                                                   {"SHA-256", host::Hash::sha256},
                                                   {"SHA-384", host::Hash::sha384},
                                                   {"SHA-512", host::Hash::sha512}};
    std::vector<Example> digests;
    std::vector<Example> messages;
    for (const auto& vector : vectors.at("ecdsa")) {
        const host::Hash hash = hashes.at(vector.at("hash"));
        const Bytes message = field(vector, "message");
        digests.push_back(
            {{field(vector, "public_key"), host::Hasher(hash).update(message).finish(), field(vector, "signature")}});
        if (hash == host::Hash::sha256)
            messages.push_back({{compress_point(field(vector, "public_key")), message, field(vector, "signature")}});
    }
    check_everywhere(host::EcdsaVerify(host::SignedData::digest), digests);
    check_everywhere(host::EcdsaVerify(host::SignedData::sha256_message), messages);

    // The kernels never show a shared secret, so each published one becomes the MAC of an empty SUCI.
    REQUIRE(!vectors.at("ecdh").empty());
    for (const auto& vector : vectors.at("ecdh")) {
        const Bytes peer = field(vector, "peer");
        Bytes keys(64);
        host::X963Kdf(host::Hash::sha256).derive(field(vector, "shared_secret"), compress_point(peer), keys);
        const Secret mac = host::Mac(host::Hash::sha256, ByteView(keys).last(32)).finish();
        const ByteView tag = ByteView(mac).first(8);
        check_everywhere(suci_operation(Scheme::profile_b, field(vector, "private_key")),
                         std::array{Example{{join({peer, tag})}}, Example{{join({compress_point(peer), tag})}}});
    }
}

TEST_CASE_METHOD(Shell, "A real SCMS certificate gives its key, and a message under it is valid, on every back end",
                 "[published-ecqv]") {
    std::ifstream file(std::filesystem::path(environment("CLHSM_TEST_VECTORS")) / "scms-chain.json");
    if (!file) SKIP_TEST("CLHSM_TEST_VECTORS does not name a folder with scms-chain.json");
    const auto chain = nlohmann::json::parse(file);
    // Some OpenCL loaders cut this list short where it lies, and a child would then see only the first driver.
    const std::string drivers(environment("OCL_ICD_FILENAMES"));
    const auto field = [&](const char* name) { return chain.at(name).get<std::string>(); };
    // The last 33 bytes of one, and those before the other's signature. COER's tags 0x82 and 0x83 are SEC 1's 2 and 3.
    const auto point_in = [&](const char* name, std::size_t after) {
        Bytes point = hex(field(name).substr(field(name).size() - 2 * (33 + after), 66));
        point[0] &= 3;
        return point;
    };
    check_everywhere(
        host::EcqvReconstruct(),
        std::array{Example{{join({point_in("certificate", 0), hex(field("e"))}), point_in("issuer_certificate", 66)},
                           Status::ok,
                           hex(field("public_key"))}});

    put("issuer", field("issuer_certificate"));
    const std::string message = field("message");
    std::vector<std::string> devices{"openssl", "native"};
    for (const auto& device : host::cl::find_devices()) devices.emplace_back(device.kind());
    const Setting all_drivers("OCL_ICD_FILENAMES", drivers);
    for (const std::string& device : devices) {
        INFO(device);
        const Setting forced("CLHSM_DEVICE", device);
        const Outcome outcome =
            run("clhsm v2x verify --trust issuer --at " + field("at"),
                message + std::string(600, '0') + "\n" + message + "\n" + message + "\n" + message + "01");
        CHECK(outcome.out + outcome.err == "valid\ninvalid: replayed\ninvalid: replayed\ninvalid: malformed\n");
    }

    // The real private key signs, too.
    LoggedIn::prepare(home);
    put("key.der", text_of(hex("30310201010420" + field("private_key") + "a00a06082a8648ce3d030107")));
    put("certificate", field("certificate"));
    const std::string options = " --trust issuer --at " + field("at");
    CHECK(output_of("clhsm key import --label car key.der >/dev/null; echo 00 | clhsm v2x sign --label car --psid 32 "
                    "--certificate certificate" +
                    options + " | clhsm v2x verify" + options) == "valid\n");
}

} // namespace clhsm::test

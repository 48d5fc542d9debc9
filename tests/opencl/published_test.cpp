// These files are not ours to ship, so these run only where CLHSM_TEST_VECTORS names a folder that has them.
#include "host/crypto/mac.h"
#include "host/operations/ecqv.h"
#include "tests/opencl/cases.h"
#include "tests/support/backends.h"
#include "tests/support/token.h"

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

TEST_CASE("The SCMS's implicit certificates give their keys", "[published-ecqv]") {
    std::ifstream file(std::filesystem::path(environment("CLHSM_TEST_VECTORS")) / "scms-implicit.json");
    if (!file) SKIP_TEST("CLHSM_TEST_VECTORS does not name a folder with scms-implicit.json");
    std::vector<Example> examples;
    for (const auto& vector : nlohmann::json::parse(file)) {
        const auto field = [&](const char* name) { return hex(vector.at(name).get<std::string>()); };
        const Bytes hash = host::Hasher(host::Hash::sha256).update(field("certificate")).finish();
        examples.push_back(
            {{join({field("reconstruction_point"), hash}), field("issuer_key")}, Status::ok, field("public_key")});
    }
    REQUIRE(!examples.empty());
    check_everywhere(host::EcqvReconstruct(), examples);
}

} // namespace clhsm::test

#include "host/crypto/hash.h"
#include "host/error.h"
#include "host/lattice/examples.h"
#include "host/lattice/kem_suci.h"
#include "host/lattice/operation.h"
#include "reference/curves.h"
#include "tests/kernels.h"
#include "tests/opencl/cases.h"
#include "tests/support/backends.h"
#include "tests/support/catch.h"

#include <nlohmann/json.hpp>

#include <fstream>

namespace clhsm::test {
namespace {

using host::Example;
using host::LatticeJob;
using host::LatticeOperation;
using host::ParameterSet;
using host::PostQuantumKey;
using host::Status;

std::span<const ParameterSet> signature_sets() { return std::span(host::parameter_sets).subspan(CLHSM_MLDSA_44, 3); }

PostQuantumKey::Pointer seeded_key(const ParameterSet& set, reference::Random& random) {
    return PostQuantumKey::from_private(set, reference::random_bytes(random, set.seed_size), {});
}

} // namespace

TEST_CASE("Rounding is the standards' for every residue", "[lattice]") {
    for (const auto& [kernel, end, step] : {std::tuple(&host::kernels::every_mlkem_residue, 3U * CLHSM_MLKEM_Q, 1U),
                                            {&host::kernels::every_mldsa_residue, CLHSM_MLDSA_Q, 8192U}}) {
        std::vector<Example> examples;
        for (std::uint32_t first = 0; first < end; first += step)
            examples.push_back({{to_bytes(bytes_of_value(__builtin_bswap32(first)))}});
        check_test_kernel(*kernel, examples);
    }
}

TEST_CASE("Every lattice pipeline gives in batches what it gives one item at a time", "[lattice]") {
    for (const host::LatticePipeline& pipeline : host::lattice_pipelines()) {
        INFO(pipeline.name);
        reference::Random random(pipeline.name.size());
        const host::KnownAnswers answers = lattice_examples(
            pipeline, 13,
            [&](std::size_t /*number*/, std::size_t size) { return reference::random_bytes(random, size); });
        for (const TestBackend& target : all_backends()) {
            for (const std::size_t count : {1U, 17U, 33U})
                check_on(target, *answers.operation, answers.examples, count);
            if (target.backend->kind() == "gpu") check_on(target, *answers.operation, answers.examples, 20001);
        }
    }
}

TEST_CASE("A changed ciphertext gives the implicit-rejection secret, and for a SUCI a MAC error", "[lattice]") {
    reference::Random random = seeded(203);
    for (const ParameterSet& set : std::span(host::parameter_sets).first(3)) {
        const auto key = seeded_key(set, random);
        Bytes good = answered(LatticeOperation(LatticeJob::encapsulate, key), {Bytes(32, 1)}).output;
        good.resize(set.result_size);
        std::vector<Example> examples{{{Bytes(good.size() - 1)}, Status::bad_length},
                                      {{Bytes(good.size() + 1)}, Status::bad_length}};
        for (std::size_t at = good.size() - 1; at < good.size(); at -= 59) {
            Bytes changed = good;
            changed[at] ^= static_cast<std::uint8_t>(1U << at % 8);
            examples.push_back({{changed}, Status::ok, to_bytes(host::shake256({key->seed().last(32), changed}, 32))});
        }
        check_everywhere(LatticeOperation(LatticeJob::decapsulate, key), examples);
    }

    for (const auto& key : {seeded_key(host::parameter_sets[CLHSM_MLKEM_1024], random),
                            PostQuantumKey::from_private(host::x_wing, {}, Bytes(32, 5))}) {
        const auto conceal = [&](const Bytes& plaintext) {
            return answered(host::KemSuciEncrypt(key), {plaintext, reference::random_bytes(random, 64)}).output;
        };
        std::vector<Example> examples;
        for (const std::size_t size : {0U, 5U, 16U, 17U, 55U, 56U, 4096U}) {
            const Bytes plaintext = reference::random_bytes(random, size);
            examples.push_back({{conceal(plaintext)}, Status::ok, plaintext});
        }
        const std::size_t kem_size = key->set().result_size;
        for (const std::size_t at :
             {std::size_t{0}, kem_size - 33, kem_size - 32, kem_size - 1, kem_size, kem_size + 5, kem_size + 20}) {
            examples.push_back({examples[1].inputs, Status::bad_mac});
            examples.back().inputs[0][at] ^= 0x80; // X25519 ignores this bit of its last byte, but the keys do not
        }
        examples.push_back({{Bytes(kem_size + 15)}, Status::bad_length});
        examples.push_back({{Bytes(kem_size + 16 + 4097)}, Status::bad_length});
        examples.push_back(
            {{Bytes(kem_size + 21)}, &key->set() == &host::x_wing ? Status::bad_point : Status::bad_mac});
        check_everywhere(host::KemSuciDecrypt(key), examples);
    }
}

TEST_CASE("A message signs the same wherever its two parts are joined, at any length", "[lattice]") {
    reference::Random random = seeded(204);
    const auto key = seeded_key(signature_sets().front(), random);
    const LatticeOperation sign(LatticeJob::sign, key);
    std::vector<Example> examples;
    // SHAKE256's first block ends after 72 bytes of M'.
    for (const std::size_t size : {0U, 1U, 70U, 71U, 72U, 73U, 207U, 208U, 209U, 65536U}) {
        const Bytes whole = reference::random_bytes(random, size);
        const Bytes signature = answered(sign, {Bytes(32), {}, whole}).output;
        for (const std::size_t cut : {size / 3, size})
            examples.push_back(
                {{Bytes(32), to_bytes(ByteView(whole).first(cut)), to_bytes(ByteView(whole).subspan(cut))},
                 Status::ok,
                 signature});
    }
    examples.push_back({{Bytes(32), {}, Bytes(65537)}, Status::bad_length});
    check_everywhere(sign, examples);
}

TEST_CASE("A signature has one encoding", "[lattice]") {
    reference::Random random = seeded(21);
    for (const ParameterSet& set : signature_sets()) {
        const auto key = seeded_key(set, random);
        const Bytes good = answered(LatticeOperation(LatticeJob::sign, key), {Bytes(32), {}, {}}).output;
        const LatticeSet& lattice = lattice_of(set);
        const std::size_t counts = good.size() - lattice.k;
        const std::size_t hints = counts - lattice.omega;
        REQUIRE((good[counts] >= 2 && good.back() < lattice.omega));

        std::vector<Example> examples{{{good, {}, {}}},
                                      {{Bytes(good.size() - 1), {}, {}}, Status::bad_signature_length}};
        const auto changed = [&]() -> Bytes& {
            return examples.emplace_back(Example{{good, {}, {}}, Status::bad_signature}).inputs[0];
        };
        changed()[counts - 1] = 1;
        changed().back() = 255;
        changed()[counts + 1] = 0;
        Bytes& swapped = changed();
        std::swap(swapped[hints], swapped[hints + 1]);
        Bytes& repeated = changed();
        std::copy_n(&good[hints], lattice.omega - 1, &repeated[hints + 1]);
        for (std::size_t row = 0; row < lattice.k; row++) repeated[counts + row]++;
        check_everywhere(LatticeOperation(LatticeJob::verify, key), examples);
    }
}

TEST_CASE("NIST's ML-KEM and ML-DSA vectors come out right", "[published-lattice]") {
    const std::filesystem::path folder(environment("CLHSM_TEST_VECTORS"));
    std::size_t count = 0;
    for (const char* name : {"nist-ml-kem.json", "nist-ml-dsa.json"}) {
        std::ifstream file(folder / name);
        if (!file) SKIP_TEST("CLHSM_TEST_VECTORS does not name a folder with NIST's ML-KEM and ML-DSA vectors");
        const nlohmann::json groups = nlohmann::json::parse(file);
        for (const auto& group : groups.items()) {
            for (const nlohmann::json& vector : group.value()) {
                INFO(group.key() << ' ' << count++);
                const ParameterSet* named = host::parameter_set_named(vector.at("set"));
                REQUIRE(named != nullptr);
                const ParameterSet& set = *named;
                const auto field = [&](const char* part) { return hex(vector.value(part, "")); };
                const Bytes public_key = field(set.signs() ? "pk" : "ek");
                const Bytes private_key = field(set.signs() ? "sk" : "dk");
                const auto key = private_key.empty() ? PostQuantumKey::from_public(set, public_key)
                                                     : PostQuantumKey::from_private(set, {}, private_key);
                const auto check = [&](LatticeJob job, Example example) {
                    check_everywhere(LatticeOperation(job, key), {&example, 1});
                };
                if (group.key() == "keygen") {
                    const Example example{
                        {join({field("seed"), field("d"), field("z")})}, Status::ok, join({public_key, private_key})};
                    check_everywhere(LatticeOperation(set), {&example, 1});
                    CHECK(same_bytes(key->public_value(), public_key));
                } else if (group.key() == "encapsulate") {
                    check(LatticeJob::encapsulate, {{field("m")}, Status::ok, join({field("c"), field("k")})});
                } else if (group.key() == "decapsulate") {
                    check(LatticeJob::decapsulate, {{field("c")}, Status::ok, field("k")});
                } else if (group.key() == "sign_internal") {
                    check(LatticeJob::sign, {{vector.contains("rnd") ? field("rnd") : Bytes(32), {}, field("message")},
                                             Status::ok,
                                             field("signature")});
                } else {
                    check(LatticeJob::verify, {{field("signature"), {}, field("message")},
                                               vector.at("testPassed") ? Status::ok : Status::bad_signature});
                }
            }
        }
    }
    CHECK(count == 87);
}

} // namespace clhsm::test

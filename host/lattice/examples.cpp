#include "host/lattice/examples.h"

#include "host/crypto/hash.h"
#include "host/error.h"
#include "host/lattice/kem_suci.h"
#include "host/lattice/operation.h"
#include "support/text.h"

namespace clhsm::host {
namespace {

// The start of the SHA-256 of each example's inputs and output. tests/real_clients/quantum_safe.py works them
// out again with kyber-py and dilithium-py.
constexpr auto digests = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"mlkem512-keygen", "c83130ac8477c6cc"},  {"mlkem512-encaps", "4f2fc559e340e2e7"},
    {"mlkem512-decaps", "82a19452e4291ce9"},  {"mlkem768-keygen", "4da2595b148afaca"},
    {"mlkem768-encaps", "9340883944db1f9c"},  {"mlkem768-decaps", "b3f5fe6a38164401"},
    {"mlkem1024-keygen", "a35a60c7eaf84be3"}, {"mlkem1024-encaps", "083f9d6cc067ea46"},
    {"mlkem1024-decaps", "75e0991d7f180022"}, {"mldsa44-keygen", "c1419e17492d8b7b"},
    {"mldsa44-sign", "e8087eb3401ba40c"},     {"mldsa44-verify", "c1646b5d7a080aff"},
    {"mldsa65-keygen", "52ec1323166a25ab"},   {"mldsa65-sign", "0b9287537ea8db0b"},
    {"mldsa65-verify", "5d8359f06ae7f389"},   {"mldsa87-keygen", "b5dbd9687284f11e"},
    {"mldsa87-sign", "98d45b912673b075"},     {"mldsa87-verify", "84419d1395c2a58b"},
    {"suci-mlkem1024", "5576475dfea2c334"},   {"suci-xwing", "38136f6abef2a993"},
});

std::vector<Bytes> good_inputs(const LatticePipeline& pipeline, const PostQuantumKey::Pointer& key, std::size_t number,
                               const NumberedBytes& bytes) {
    const ParameterSet& set = *pipeline.set;
    if (pipeline.job == LatticeJob::generate) return {bytes(number, set.seed_size)};
    if (pipeline.job == LatticeJob::open_suci)
        return {answered(KemSuciEncrypt(key), {bytes(number, number * 19 % 200), bytes(number, 64)}).output};
    std::vector<Bytes> inputs{bytes(number, 32)};
    if (set.signs()) inputs.insert(inputs.end(), {Bytes(2), bytes(number, number * 69 % 400)});
    if (pipeline.job == LatticeJob::decapsulate || pipeline.job == LatticeJob::verify) {
        inputs[0] =
            answered(LatticeOperation(set.signs() ? LatticeJob::sign : LatticeJob::encapsulate, key), inputs).output;
        inputs[0].resize(set.result_size);
    }
    return inputs;
}

} // namespace

KnownAnswers lattice_examples(const LatticePipeline& pipeline, std::size_t count, const NumberedBytes& bytes) {
    const ParameterSet& set = *pipeline.set;
    const auto key = set.seed_size != 0 ? PostQuantumKey::from_private(set, bytes(0, set.seed_size), {})
                                        : PostQuantumKey::from_private(set, {}, bytes(0, set.private_size));
    KnownAnswers answers;
    if (pipeline.job == LatticeJob::open_suci) {
        answers.operation = std::make_unique<KemSuciDecrypt>(key);
    } else {
        answers.operation = pipeline.job == LatticeJob::generate
                                ? std::make_unique<LatticeOperation>(set)
                                : std::make_unique<LatticeOperation>(pipeline.job, key);
    }
    for (std::size_t number = 1; number <= count; number++) {
        std::vector<Bytes> inputs = good_inputs(pipeline, key, number, bytes);
        if (number % 2 == 0 && !pipeline.columns[0].is_secret)
            inputs[0][number == 2 ? inputs[0].size() - 1 : number * 101 % inputs[0].size()] ^= 1;
        answers.examples.push_back(answered(*answers.operation, std::move(inputs)));
    }
    return answers;
}

KnownAnswers fresh_lattice_examples(const Pipeline& self, std::size_t count, Keys keys) {
    return lattice_examples(
        static_cast<const LatticePipeline&>(self), count,
        [&](std::size_t number, std::size_t size) { return example_key(number == 0 ? keys : Keys::random, size); });
}

KnownAnswers lattice_known_answers(const Pipeline& self) {
    const auto& pipeline = static_cast<const LatticePipeline&>(self);
    KnownAnswers answers = lattice_examples(pipeline, 5, [](std::size_t number, std::size_t size) {
        Bytes counting(size);
        for (std::size_t i = 0; i < size; i++) counting[i] = static_cast<std::uint8_t>(37 * number + i);
        return counting;
    });
    Hasher hasher(Hash::sha256);
    for (const Example& example : answers.examples) {
        for (const Bytes& input : example.inputs) hasher.update(input);
        hasher.update(example.status == Status::ok ? ByteView(example.output) : bytes_of("refused"));
    }
    const std::string digest = to_hex(hasher.finish()).substr(0, 16);
    if (std::find(digests.begin(), digests.end(), std::pair(pipeline.name, std::string_view(digest))) == digests.end())
        throw DeviceError("the host's kernels do not give the known answers");
    return answers;
}

} // namespace clhsm::host

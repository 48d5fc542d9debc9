#include "host/diagnostics/fresh_examples.h"

#include "host/core/example_batch.h"
#include "host/lattice/examples.h"
#include "host/operations/pipelines.h"
#include "host/operations/signatures.h"

#include <functional>

namespace clhsm::host {
namespace {

Bytes drawn(std::size_t size) {
    Bytes bytes(size);
    fill_random(bytes);
    return bytes;
}

Bytes key_bytes(Keys keys, std::size_t size) {
    return keys == Keys::random ? drawn(size) : join({Bytes(size - 1), Bytes{2}});
}

struct Maker {
    std::unique_ptr<Operation> operation;
    std::function<std::vector<Bytes>(std::size_t number)> good_item;
};

Maker suci_maker(Curve curve, Keys keys) {
    const auto key =
        keys == Keys::random ? EcKey::generate(curve) : EcKey::from_private(curve, key_bytes(keys, scalar_size));
    return {std::make_unique<SuciDecrypt>(key), [key](std::size_t number) {
                return std::vector<Bytes>{answered(EciesEncrypt(key, {}), {drawn((number + 5) % 200)}).output};
            }};
}

Maker ecdsa_maker(SignedData kind) {
    return {std::make_unique<EcdsaVerify>(kind), [kind](std::size_t number) {
                const auto key = EcKey::generate(Curve::p256);
                const Bytes data = drawn(kind == SignedData::digest ? 20 + number % 45 : number % 200);
                const Bytes digest = kind == SignedData::digest ? data : Hasher(Hash::sha256).update(data).finish();
                return std::vector{
                    number % 3 == 0 ? to_bytes(key->public_value()) : compress_point(key->public_value()), data,
                    answered(Sign(SignatureKind::pair, key, signature_size), {digest}).output};
            }};
}

Maker ecqv_maker() {
    return {std::make_unique<EcqvReconstruct>(), [](std::size_t number) {
                const auto point = [](bool is_short) {
                    const auto key = EcKey::generate(Curve::p256);
                    return is_short ? compress_point(key->public_value()) : to_bytes(key->public_value());
                };
                return std::vector{join({point(number % 3 != 0), drawn(scalar_size)}), point(number % 5 != 0)};
            }};
}

Maker milenage_maker(Keys keys) {
    const AkaScheme scheme{.storage_key = to_secret(key_bytes(keys, 32)),
                           .operator_key = to_secret(key_bytes(keys, 16)),
                           .items_are_wrapped = true};
    return {std::make_unique<Authenticate>(scheme), [scheme, keys](std::size_t number) {
                Blocks storage(BlockCipher::aes, Mode::ecb, Direction::encrypt, scheme.storage_key);
                const auto wrapped = [&] {
                    return to_bytes(run_key_wrap(storage, Direction::encrypt, true, {}, key_bytes(keys, 16)).value());
                };
                return std::vector{number % 3 == 0 ? Bytes() : wrapped(), wrapped(), drawn(number % 5 == 0 ? 8 : 6),
                                   drawn(16)};
            }};
}

Maker maker_for(const Pipeline& pipeline, Keys keys) {
    if (&pipeline == &suci_a_pipeline) return suci_maker(Curve::x25519, keys);
    if (&pipeline == &suci_b_pipeline) return suci_maker(Curve::p256, keys);
    if (&pipeline == &ecdsa_digest_pipeline) return ecdsa_maker(SignedData::digest);
    if (&pipeline == &ecdsa_sha256_pipeline) return ecdsa_maker(SignedData::sha256_message);
    if (&pipeline == &ecqv_pipeline) return ecqv_maker();
    if (&pipeline == &milenage_pipeline) return milenage_maker(keys);
    throw std::logic_error("a pipeline has no maker of examples");
}

} // namespace

KnownAnswers fresh_examples(const Pipeline& pipeline, std::size_t count, Keys keys) {
    if (pipeline.is_for_packets) return fresh_packets(pipeline, count, keys == Keys::sparse);
    for (const LatticePipeline& lattice : lattice_pipelines()) {
        const auto bytes = [&](std::size_t number, std::size_t size) {
            return number == 0 ? key_bytes(keys, size) : drawn(size);
        };
        if (&lattice == &pipeline) return lattice_examples(lattice, count, bytes);
    }
    Maker maker = maker_for(pipeline, keys);
    std::vector<Example> examples;
    for (std::size_t number = 0; number < count; number++) {
        std::vector<Bytes> inputs = maker.good_item(number);
        Bytes& damaged = inputs[random_below(inputs.size())];
        if (number % 4 == 3 && !damaged.empty())
            damaged[random_below(damaged.size())] ^= static_cast<std::uint8_t>(1U << random_below(8));
        examples.push_back(answered(*maker.operation, std::move(inputs)));
    }
    // The least and the greatest numbers, in each input in turn. A point keeps its first byte, which gives its form.
    for (std::size_t column = 0; column < maker.operation->input_count(); column++) {
        for (const int filling : {0x00, 0xff}) {
            for (const std::ptrdiff_t kept : {0, 1}) {
                std::vector<Bytes> inputs = maker.good_item(1);
                std::fill(inputs[column].begin() + kept, inputs[column].end(), static_cast<std::uint8_t>(filling));
                examples.push_back(answered(*maker.operation, std::move(inputs)));
            }
        }
    }
    return {std::move(maker.operation), std::move(examples)};
}

} // namespace clhsm::host

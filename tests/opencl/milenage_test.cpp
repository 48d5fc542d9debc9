#include "reference/milenage.h"
#include "host/operations/authentication.h"
#include "tests/opencl/cases.h"
#include "tests/support/backends.h"
#include "tests/support/catch.h"

#include <set>

namespace clhsm::test {
namespace {

// Every other item has its own operator key. Every fifth has one bit of a wrapped key flipped.
std::vector<Example> random_subscribers(const host::AkaScheme& scheme, std::size_t count, reference::Random& random) {
    reference::Milenage network(scheme.storage_key, scheme.milenage_constants);
    std::vector<Example> examples(count);
    for (std::size_t i = 0; i < count; i++) {
        const Bytes key = random_bytes(random, 16);
        const Bytes op = i % 2 == 0 ? to_bytes(scheme.operator_key) : random_bytes(random, 16);
        const Bytes sqn = random_bytes(random, i % 3 == 0 ? 8 : 6);
        const Bytes rand = random_bytes(random, 16);
        Example& example = examples[i];
        example.inputs = {i % 2 == 0                 ? Bytes()
                          : scheme.items_are_wrapped ? network.wrap(op)
                                                     : op,
                          network.wrap(key), sqn, rand};
        if (i % 5 == 4) {
            example.inputs[example.inputs[0].size() == 24 ? 0 : 1][random() % 24] ^=
                static_cast<std::uint8_t>(1 << random() % 8);
            example.status = Status::bad_key;
        } else {
            example.output = to_bytes(network.vector(key, op, scheme.is_derived, rand, join({sqn, scheme.amf})));
        }
    }
    return examples;
}

host::AkaScheme random_scheme(std::size_t storage_key_size, reference::Random& random) {
    return {.storage_key = to_secret(random_bytes(random, storage_key_size)),
            .operator_key = to_secret(random_bytes(random, 16)),
            .amf = {0x80, 0x01}};
}

} // namespace

TEST_CASE("Milenage matches the reference under every storage key size, form of OP and rotation", "[kernels]") {
    reference::Random random = seeded(31);
    for (std::size_t round = 0; round < 33; round++) {
        host::AkaScheme scheme = random_scheme(16 + round % 3 * 8, random);
        scheme.is_derived = round % 2 == 1;
        scheme.items_are_wrapped = round % 4 >= 2;
        if (round < 32) {
            scheme.milenage_constants = to_secret(random_bytes(random, 85));
            for (std::size_t k = 0; k < 4; k++)
                scheme.milenage_constants[80 + k] = static_cast<std::uint8_t>(32 * k + round);
        }
        check_everywhere(host::Authenticate(scheme), random_subscribers(scheme, 21, random));
    }
}

TEST_CASE("Derived vectors are right for every length of a network's name, and for all of TUAK's", "[kernels]") {
    reference::Random random = seeded(34);
    for (std::size_t size = 1; size <= 61; size++) {
        INFO(size);
        host::AkaScheme scheme = random_scheme(32, random);
        scheme.kind = VectorKind::five_g;
        scheme.network = random_bytes(random, size);
        scheme.is_derived = scheme.items_are_wrapped = size % 2 == 0;
        reference::Milenage network(scheme.storage_key);
        std::vector<Example> examples = random_subscribers(scheme, 5, random);
        for (Example& example : std::span(examples).first(4)) {
            reference::Milenage::Vector quintet{};
            std::ranges::copy(example.output, quintet.begin());
            const Bytes amf = to_bytes(ByteView(join({example.inputs[2], scheme.amf})).subspan(6, 2));
            example.output = to_bytes(network.for_5g(quintet, amf, text_of(scheme.network)));
        }
        check_everywhere(host::Authenticate(scheme), examples);

        // The worker, which gives all of TUAK's published sets, is the reference here.
        scheme.kind =
            size % 4 == 0 ? std::nullopt : std::optional(size % 4 == 1 ? VectorKind::eps : VectorKind::five_g);
        scheme.algorithm = host::AkaAlgorithm::tuak;
        scheme.tuak_iterations = 1 + size % 5 / 4;
        scheme.res_size = std::size_t{4} << size % 3;
        scheme.operator_key = to_secret(random_bytes(random, 32));
        const host::Authenticate tuak(scheme);
        for (std::size_t i = 0; i < examples.size(); i++) {
            const Bytes top = random_bytes(random, 32);
            std::vector<Bytes> inputs = examples[i].inputs;
            inputs[0] = i == 0 ? Bytes() : scheme.items_are_wrapped ? network.wrap(top) : top;
            inputs[1] = network.wrap(random_bytes(random, i == 4 ? 31 : 16 + i % 2 * 16));
            examples[i] = host::answered(tuak, inputs);
            REQUIRE((examples[i].status == Status::ok) == (i != 4));
        }
        check_everywhere(tuak, examples);
    }
    host::AkaScheme longer = random_scheme(32, random);
    longer.kind = VectorKind::five_g;
    longer.network = random_bytes(random, 62);
    CHECK(host::Authenticate(longer).pipeline() == nullptr);
}

TEST_CASE("Milenage refuses a wrapped key of another length, and items of the wrong shape", "[kernels]") {
    reference::Random random = seeded(32);
    host::AkaScheme scheme = random_scheme(32, random);
    std::vector<Example> examples(6, {random_subscribers(scheme, 1, random).front().inputs, Status::bad_key});
    examples[0].inputs[1] = reference::Milenage(scheme.storage_key).wrap(Bytes(15, 1));
    examples[1].inputs[1] = reference::Milenage(scheme.storage_key).wrap(Bytes(32, 1));
    examples[2].inputs[0] = examples[2].inputs[1]; // wrapped, where the scheme says clear
    examples[3].inputs[1].clear();
    examples[4].inputs[2].resize(7);
    examples[5].inputs[3].clear();
    examples[4].status = examples[5].status = Status::bad_length;
    check_everywhere(host::Authenticate(scheme), examples);
}

TEST_CASE("Milenage batches are right around every boundary, and each item gets a RAND of its own", "[kernels]") {
    reference::Random random = seeded(33);
    const host::AkaScheme scheme = random_scheme(32, random);
    const host::Authenticate operation(scheme);
    const std::vector<Example> examples = random_subscribers(scheme, 37, random);
    reference::Milenage network(scheme.storage_key);
    const Bytes key(16, 7);
    const Bytes wrapped = network.wrap(key);
    const Bytes sqn(8, 9);
    for (const TestBackend& target : all_backends()) {
        INFO(target.label);
        for (const std::size_t boundary : target.boundaries) {
            for (const std::size_t count : {boundary - 1, boundary, boundary + 1})
                check_on(target, operation, examples, count);
        }

        const std::size_t count = 1 + *std::max_element(target.boundaries.begin(), target.boundaries.end());
        std::vector<reference::Milenage::Vector> vectors(count);
        std::vector<std::uint32_t> statuses(count, UINT32_MAX);
        using Column = host::InputColumn;
        target.backend->run(
            {&operation,
             count,
             {Column::repeating({}), Column::repeating(wrapped), Column::repeating(sqn), Column::random(16)},
             {{{vectors.front().data(), count * 70}, 70}},
             statuses.data()});
        CHECK(statuses == std::vector<std::uint32_t>(count));
        CHECK(std::set(vectors.begin(), vectors.end()).size() == count);
        CHECK(std::all_of(vectors.begin(), vectors.end(), [&](const auto& vector) {
            return vector == network.vector(key, scheme.operator_key, false, ByteView(vector).first(16), sqn);
        }));
    }
}

} // namespace clhsm::test

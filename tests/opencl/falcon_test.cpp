#include "host/lattice/falcon.h"
#include "host/lattice/falcon_examples.h"
#include "tests/opencl/cases.h"
#include "tests/support/backends.h"
#include "tests/support/catch.h"

#include <cmath>

namespace clhsm::test {
namespace {

using host::Example;
using host::FalconPolynomial;
using host::Status;

host::FalconVerify falcon_under(ByteView key) {
    return host::FalconVerify(host::PostQuantumKey::from_public(host::falcon_512, key));
}

// Falcon does not hash its key, so one can be made for any signature: h = (c - s1) / s2, by the schoolbook.
Bytes key_for(ByteView nonce, const FalconPolynomial& s1, int constant_s2) {
    constexpr int q = CLHSM_FALCON_Q;
    int inverse = 1;
    while ((inverse * constant_s2 % q + q) % q != 1) inverse++;
    FalconPolynomial h = host::falcon_point(nonce, {});
    for (std::size_t i = 0; i < h.size(); i++) h[i] = (h[i] - s1[i] + q) % q * inverse % q;
    return host::encode_falcon_key(h);
}

// With coefficients of either sign, as large as they can be.
FalconPolynomial of_squared_norm(std::int64_t norm) {
    FalconPolynomial s1{};
    for (std::size_t i = 0; norm > 0; i++) {
        const int size = std::min(CLHSM_FALCON_Q / 2, static_cast<int>(std::sqrt(static_cast<double>(norm))));
        s1.at(i * 259 % s1.size()) = i % 2 == 0 ? size : -size;
        norm -= std::int64_t{size} * size;
    }
    return s1;
}

} // namespace

TEST_CASE("Falcon takes a norm up to its bound, and none that has wrapped around", "[lattice]") {
    const Bytes nonce(CLHSM_FALCON_NONCE_SIZE, 7);
    constexpr std::int64_t bound = CLHSM_FALCON_BOUND;
    for (const int s2 : {1, -2047}) {
        for (const std::int64_t norm :
             {bound, bound + 1, (1L << 31) + 5000000, (1L << 32) + 5000000, (1L << 34) + 5000000}) {
            INFO(norm);
            const Example example{{host::encode_falcon_signature(nonce, {s2}), {}},
                                  norm <= bound ? Status::ok : Status::bad_signature};
            check_everywhere(falcon_under(key_for(nonce, of_squared_norm(norm - std::int64_t{s2} * s2), s2)),
                             {&example, 1});
        }
    }
    // One more would have a code of sixteen zeros.
    const Example too_large{{host::encode_falcon_signature(nonce, {2048}), {}}, Status::bad_signature};
    check_everywhere(falcon_under(key_for(nonce, {}, 2048)), {&too_large, 1});
}

TEST_CASE("A Falcon signature has one encoding, and that padded", "[lattice]") {
    const Bytes nonce(CLHSM_FALCON_NONCE_SIZE, 9);
    const Bytes good = host::encode_falcon_signature(nonce, {300}); // which leaves six bits of its last byte
    const auto sized = [&](std::size_t size) {
        Bytes signature = good;
        signature.resize(size);
        return signature;
    };
    const auto flipped = [](Bytes signature, std::size_t bit) {
        signature.at(bit / 8) ^= static_cast<std::uint8_t>(0x80 >> bit % 8);
        return signature;
    };
    std::vector<Example> examples{{{good, {}}},
                                  {{sized(666), {}}},
                                  {{sized(616), {}}, Status::bad_signature_length},
                                  {{sized(753), {}}, Status::bad_signature_length},
                                  {{good, Bytes(host::max_item_bytes + 1)}, Status::bad_length}};
    const std::size_t sign_of_a_zero = 8 * (1 + nonce.size()) + 11;
    for (const Bytes& bad : {sized(good.size() - 1), sized(good.size() + 1), sized(665), sized(667), sized(752),
                             flipped(good, 3), flipped(good, sign_of_a_zero), flipped(good, 8 * good.size() - 1)})
        examples.push_back({{bad, {}}, Status::bad_signature});
    for (std::size_t bit = 8 * good.size() - 7; bit < 8 * 666UL; bit++)
        examples.push_back({{flipped(sized(666), bit), {}}, Status::bad_signature});
    check_everywhere(falcon_under(key_for(nonce, {}, 300)), examples);
}

TEST_CASE("Falcon verifies messages of any lengths side by side", "[lattice]") {
    reference::Random random = seeded(206);
    const host::ThrowawayFalconKey key(345);
    std::vector<Example> examples;
    // SHAKE256's first block ends after 96 bytes of the message.
    for (const std::size_t size : {0U, 1U, 94U, 95U, 96U, 97U, 231U, 232U, 233U, 65536U, 3U}) {
        const Bytes message = reference::random_bytes(random, size);
        const Bytes signature = key.sign(reference::random_bytes(random, CLHSM_FALCON_NONCE_SIZE), message);
        examples.push_back({{signature, message}});
        examples.push_back({{signature, join({ByteView(message).first(size / 2), Bytes(1)})}, Status::bad_signature});
    }
    check_everywhere(falcon_under(key.public_value()), examples);
}

TEST_CASE("A Falcon key with a wrong header or coefficient is refused", "[lattice]") {
    FalconPolynomial h{};
    h.back() = CLHSM_FALCON_Q - 1;
    Bytes value = host::encode_falcon_key(h);
    CHECK(host::decode_falcon_key(value) == h);
    value.back()++;
    CHECK_HAS(thrown_by([&] { falcon_under(value); }), "out of range");
    value.front()++;
    CHECK_HAS(thrown_by([&] { falcon_under(value); }), "starts with the byte 09");
}

} // namespace clhsm::test

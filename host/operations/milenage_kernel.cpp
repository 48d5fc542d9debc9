// What the Milenage kernel needs of the host: its key, and its examples.
#include "host/operations/milenage_kernel.h"

#include "host/core/examples.h"
#include "host/crypto/aes_schedule.h"
#include "host/crypto/cipher.h"
#include "host/kernels/authentication.h"
#include "opencl/base/contract.h"
#include "support/text.h"

namespace clhsm::host {
namespace {

// TS 35.207 test set 1, with each way for an item to give its OP.
KnownAnswers known_vectors(const Pipeline& /*self*/) {
    AkaScheme scheme;
    scheme.storage_key = to_secret(hex("000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f"));
    scheme.operator_key = to_secret(hex("cdc202d5123e20f62b6d676ac72cb318"));
    scheme.amf = {0xb9, 0xb9};
    scheme.items_are_wrapped = true;
    Blocks storage(BlockCipher::aes, Mode::ecb, Direction::encrypt, scheme.storage_key);
    const auto wrap = [&](ByteView key) {
        return to_bytes(run_key_wrap(storage, Direction::encrypt, true, {}, key).value());
    };

    const Bytes op = wrap(scheme.operator_key);
    const Bytes key = wrap(hex("465b5ce8b199b49faa5f0a2ee238a6bc"));
    const Bytes sqn = hex("ff9bb4d0b607");
    const Bytes rand = hex("23553cbe9637a89d218ae64dae47bf35");
    const Bytes vector = join({rand, hex("a54211d5e3ba50bf"
                                         "b40ba9a3c58b2a05bbf0d987b21bf8cb"
                                         "f769bcd751044604127672711c6d3441"
                                         "55f328b43577"
                                         "4a9ffac354dfafb3")});
    const Bytes changed(key.size(), 0x5a);
    std::vector<Example> examples{{{{}, key, sqn, rand}, Status::ok, vector},
                                  {{{}, changed, sqn, rand}, Status::bad_key},
                                  {{op, key, join({sqn, scheme.amf}), rand}, Status::ok, vector},
                                  {{changed, key, sqn, rand}, Status::bad_key},
                                  {{op, key, sqn, rand}, Status::ok, vector}};
    return {std::make_unique<Authenticate>(std::move(scheme)), std::move(examples)};
}

KnownAnswers fresh_vectors(const Pipeline& /*self*/, std::size_t count, Keys keys) {
    const AkaScheme scheme{.storage_key = to_secret(example_key(keys, 32)),
                           .operator_key = to_secret(example_key(keys, 16)),
                           .items_are_wrapped = true};
    Blocks storage(BlockCipher::aes, Mode::ecb, Direction::encrypt, scheme.storage_key);
    const auto wrapped = [&] {
        return to_bytes(run_key_wrap(storage, Direction::encrypt, true, {}, example_key(keys, 16)).value());
    };
    return examples_from(std::make_unique<Authenticate>(scheme), count, [&](std::size_t number) {
        return std::vector{number % 3 == 0 ? Bytes() : wrapped(), wrapped(),
                           random_example_bytes(number % 5 == 0 ? 8 : 6), random_example_bytes(rand_size)};
    });
}

constexpr std::array<Stage, 1> stages{{{&kernels::milenage}}};

} // namespace

constexpr Pipeline milenage_pipeline{
    .name = "milenage",
    .stages = stages,
    .columns = vector_columns,
    .usual_output_size = 70,
    .public_key_size = 4 * std::size_t{CLHSM_MILENAGE_OP},
    .costs = {.openssl_time = Seconds(1e-6), .packing_time = Seconds(200e-9), .group_in_items = 12},
    .known = known_vectors,
    .fresh = fresh_vectors};

Secret milenage_kernel_key(const AkaScheme& scheme) {
    const std::size_t rounds = scheme.storage_key.size() / 4 + 6;
    Secret key(4 * (CLHSM_MILENAGE_ROUND_KEYS + 8 * (rounds + 1)));
    // The key's words are little-endian, and the kernel reads big-endian strings from them.
    const auto put = [&](std::size_t word, ByteView bytes) {
        for (std::size_t i = 0; i < bytes.size(); i++) key.at(4 * word + (i ^ 3)) = bytes[i];
    };
    const auto low_byte = [&](std::size_t word) -> std::uint8_t& { return key.at(4 * word); };

    low_byte(CLHSM_MILENAGE_ROUNDS) = static_cast<std::uint8_t>(rounds);
    low_byte(CLHSM_MILENAGE_IS_OPC) = scheme.is_derived ? 1 : 0;
    put(CLHSM_MILENAGE_AMF, join({Bytes(2), scheme.amf}));
    put(CLHSM_MILENAGE_OP, scheme.operator_key);
    const ByteView constants = scheme.milenage_constants;
    put(CLHSM_MILENAGE_C, constants.first(5 * aes_block_size));
    for (std::size_t i = 0; i < 5; i++) low_byte(CLHSM_MILENAGE_R + i) = constants.last(5)[i];

    const Secret schedule = aes_round_keys(scheme.storage_key);
    for (std::size_t i = 0; i < schedule.size(); i++) {
        const std::size_t row = i % 4;
        const std::size_t column = i / 4 % 4;
        for (std::size_t bit = 0; bit < 8; bit++) {
            key.at(4 * (CLHSM_MILENAGE_ROUND_KEYS + i / aes_block_size * 8 + bit) + 3 - row) |=
                static_cast<std::uint8_t>((schedule[i] >> bit & 1) * 0x11 << column);
        }
    }
    return key;
}

} // namespace clhsm::host

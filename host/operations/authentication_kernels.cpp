#include "host/operations/authentication_kernels.h"

#include "host/core/examples.h"
#include "host/crypto/cipher.h"
#include "host/crypto/rijndael.h"
#include "host/kernels/authentication.h"
#include "opencl/base/contract.h"
#include "support/text.h"

namespace clhsm::host {
namespace {

// The function code and the network's length stand beside its name.
constexpr std::size_t longest_kernel_network = 4 * CLHSM_AKA_PREFIX_WORDS - 3;

struct PublishedSet {
    const char *key, *op, *sqn, *amf, *rand, *mac, *res, *ck_and_ik, *masked_sqn;
    const char *kausf_and_xres_star, *ck_and_ik_prime; // for the networks in scheme_of
};

// TS 35.208 test set 19, whose CK' and IK' are in RFC 9048 appendix D, and TS 35.232 test set 1. No standard has the
// other derived values, which Python's hmac module gave.
constexpr std::array<PublishedSet, 2> published{
    {{"5122250214c33e723a5dd523fc145fc0", "c9e8763286b5b9ffbdf56e1297d0887b", "16f3b3f70fc2", "c3ab",
      "81e92b6c0ee0e12ebceba8d92a99dfa5", "2a5c23d15ee351d5", "28d7b0f2a2ec3de5",
      "5349fbe098649f948f5d2e973a81c00f9744871ad32bf9bbd1dd5ce54e3e2e5a", "bb52e91c747a",
      "6cfaa30e52973c7a72a2577cadc7358c8cf18ce0719e88d4b6f3b6d3f1e0c5050a2080921372afef5a5867275635782f",
      "0093962d0dd84aa5684b045c9edffa04ccfc230ca74fcc96c0a5d61164f5a76c"},
     {"abababababababababababababababab", "5555555555555555555555555555555555555555555555555555555555555555",
      "111111111111", "ffff", "42424242424242424242424242424242", "f9a54e6aeaa8618d", "657acd64",
      "d71a1e5c6caffe986a26f783e5c78be1be849fa2564f869aecee6f62d4337e72", "608e0f8a8145",
      "5a26310d0bb27e77fdc34d01407186e17a4ad01aefbcdeebd9323e37ff722c9d85e3590424fe3a0edce28c538e14863a",
      "178931794a3ce8280d8c658cfe19f07a62fc12cbdcb00199f669bd20b7e4dfbd"}}};

AkaScheme scheme_of(const Pipeline& pipeline, ByteView storage_key) {
    AkaScheme scheme{.storage_key = to_secret(storage_key), .items_are_wrapped = true};
    if (pipeline.stages.front().kernel == &kernels::tuak) scheme.algorithm = AkaAlgorithm::tuak;
    if (const std::uint32_t form = pipeline.stages.back().variant; form != CLHSM_AKA_LUNA) {
        scheme.kind = form == CLHSM_AKA_5G ? VectorKind::five_g : VectorKind::eap_aka_prime;
        scheme.network = to_bytes(bytes_of(form == CLHSM_AKA_5G ? "5G:mnc001.mcc001.3gppnetwork.org" : "WLAN"));
    }
    return scheme;
}

Bytes wrapped_for(const AkaScheme& scheme, ByteView key) {
    Blocks storage(BlockCipher::aes, Mode::ecb, Direction::encrypt, scheme.storage_key);
    return to_bytes(run_key_wrap(storage, Direction::encrypt, true, {}, key).value());
}

// With each way for an item to give its OP.
KnownAnswers known_vectors(const Pipeline& self) {
    AkaScheme scheme = scheme_of(self, hex("000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f"));
    const bool is_tuak = scheme.algorithm == AkaAlgorithm::tuak;
    const PublishedSet& set = published.at(is_tuak ? 1 : 0);
    scheme.operator_key = to_secret(hex(set.op));
    scheme.res_size = hex(set.res).size();
    std::ranges::copy(hex(set.amf), scheme.amf.begin());

    const std::string start = std::string(set.rand) + set.masked_sqn + set.amf + set.mac;
    const Bytes vector = hex(!scheme.kind ? std::string(set.rand) + set.res + set.ck_and_ik + set.masked_sqn + set.mac
                             : scheme.kind == VectorKind::five_g ? start + set.kausf_and_xres_star
                                                                 : start + set.ck_and_ik_prime + set.res);
    const Bytes op = wrapped_for(scheme, scheme.operator_key);
    const Bytes key = wrapped_for(scheme, hex(set.key));
    const Bytes sqn = hex(set.sqn);
    const Bytes rand = hex(set.rand);
    std::vector<Example> examples{{{{}, key, sqn, rand}, Status::ok, vector},
                                  {{{}, Bytes(key.size(), 0x5a), sqn, rand}, Status::bad_key},
                                  {{op, key, join({sqn, scheme.amf}), rand}, Status::ok, vector},
                                  {{Bytes(op.size(), 0x5a), key, sqn, rand}, Status::bad_key},
                                  {{op, key, sqn, rand}, Status::ok, vector}};
    auto operation = std::make_unique<Authenticate>(scheme);
    // No published set has a key of 32 bytes with these lengths.
    if (is_tuak) examples.push_back(answered(*operation, {op, wrapped_for(scheme, hex(set.ck_and_ik)), sqn, rand}));
    return {std::move(operation), std::move(examples)};
}

KnownAnswers fresh_vectors(const Pipeline& self, std::size_t count, Keys keys) {
    AkaScheme scheme = scheme_of(self, example_key(keys, 32));
    const std::size_t longest = scheme.operator_key_size();
    scheme.operator_key = to_secret(example_key(keys, longest));
    const auto wrapped = [&](std::size_t size) { return wrapped_for(scheme, example_key(keys, size)); };
    return examples_from(std::make_unique<Authenticate>(scheme), count, [&](std::size_t number) {
        return std::vector{number % 3 == 0 ? Bytes() : wrapped(longest), wrapped(number % 2 == 0 ? 16 : longest),
                           random_example_bytes(number % 5 == 0 ? 8 : 6), random_example_bytes(rand_size)};
    });
}

template <const Kernel* functions, std::uint32_t form>
constexpr std::array<Stage, 2> stages_of{{{functions}, {.kernel = &kernels::aka_vector, .variant = form}}};

template <const Kernel* functions, std::uint32_t form>
constexpr Pipeline make_pipeline(std::string_view name, double openssl_time, double group_in_items) {
    return {.name = name,
            .stages = stages_of<functions, form>,
            .columns = vector_columns,
            .usual_output_size = 80,
            .public_key_size = 4 * std::size_t{CLHSM_AKA_OP},
            .costs = {.openssl_time = Seconds(openssl_time),
                      .packing_time = Seconds(200e-9),
                      .group_in_items = group_in_items},
            .known = known_vectors,
            .fresh = fresh_vectors};
}

constexpr std::array pipelines{make_pipeline<&kernels::milenage, CLHSM_AKA_LUNA>("milenage", 1e-6, 12),
                               make_pipeline<&kernels::milenage, CLHSM_AKA_5G>("aka-5g", 2.2e-6, 6),
                               make_pipeline<&kernels::milenage, CLHSM_AKA_ONE_KEY>("aka-eps", 2e-6, 6),
                               make_pipeline<&kernels::tuak, CLHSM_AKA_LUNA>("tuak", 4e-6, 6),
                               make_pipeline<&kernels::tuak, CLHSM_AKA_5G>("tuak-5g", 5e-6, 6),
                               make_pipeline<&kernels::tuak, CLHSM_AKA_ONE_KEY>("tuak-eps", 5e-6, 6)};

} // namespace

std::span<const Pipeline> authentication_pipelines() { return pipelines; }

const Pipeline* pipeline_for(const AkaScheme& scheme) {
    const bool is_tuak = scheme.algorithm == AkaAlgorithm::tuak;
    const bool has_usual_sizes =
        (scheme.res_size == 8 || (is_tuak && (scheme.res_size == 4 || scheme.res_size == 16))) &&
        scheme.tuak_iterations <= 255 && scheme.ck_size == 16 && scheme.ik_size == 16 && scheme.mac_size == 8;
    if (scheme.result != AkaResult::vector || scheme.algorithm == AkaAlgorithm::milenage_256 || scheme.is_tagged ||
        !has_usual_sizes || scheme.kind == VectorKind::umts || scheme.network.size() > longest_kernel_network)
        return nullptr;
    const std::size_t form = !scheme.kind                        ? CLHSM_AKA_LUNA
                             : scheme.kind == VectorKind::five_g ? CLHSM_AKA_5G
                                                                 : CLHSM_AKA_ONE_KEY;
    return &pipelines.at((is_tuak ? pipelines.size() / 2 : 0) + form);
}

Secret kernel_key_for(const AkaScheme& scheme) {
    const std::size_t rounds = scheme.storage_key.size() / 4 + 6;
    Secret key(4 * (CLHSM_AKA_ROUND_KEYS + 8 * (rounds + 1)));
    // The key's words are little-endian, and the kernel reads big-endian strings from them.
    const auto put = [&](std::size_t word, ByteView bytes) {
        for (std::size_t i = 0; i < bytes.size(); i++) key.at(4 * word + (i ^ 3)) = bytes[i];
    };
    const auto put_number = [&](std::size_t word, std::size_t number) {
        key.at(4 * word) = static_cast<std::uint8_t>(number);
    };

    put_number(CLHSM_AKA_ROUNDS, rounds);
    put_number(CLHSM_AKA_IS_OPC, scheme.is_derived ? 1 : 0);
    put_number(CLHSM_AKA_ITERATIONS, scheme.tuak_iterations);
    put_number(CLHSM_AKA_RES_SIZE, scheme.res_size);
    put(CLHSM_AKA_AMF, join({Bytes(2), scheme.amf}));
    if (scheme.kind) {
        const Bytes prefix = join(
            {bytes_of_value(*scheme.kind), scheme.network, Bytes{0, static_cast<std::uint8_t>(scheme.network.size())}});
        put_number(CLHSM_AKA_PREFIX_SIZE, prefix.size());
        put(CLHSM_AKA_PREFIX, prefix);
    }
    put(CLHSM_AKA_OP, scheme.operator_key);
    const ByteView constants = scheme.milenage_constants;
    put(CLHSM_AKA_C, constants.first(5 * aes_block_size));
    for (std::size_t i = 0; i < 5; i++) put_number(CLHSM_AKA_R + i, constants.last(5)[i]);

    const Secret schedule = aes_round_keys(scheme.storage_key);
    for (std::size_t i = 0; i < schedule.size(); i++) {
        const std::size_t row = i % 4;
        const std::size_t column = i / 4 % 4;
        for (std::size_t bit = 0; bit < 8; bit++) {
            key.at(4 * (CLHSM_AKA_ROUND_KEYS + i / aes_block_size * 8 + bit) + 3 - row) |=
                static_cast<std::uint8_t>((schedule[i] >> bit & 1) * 0x11 << column);
        }
    }
    return key;
}

} // namespace clhsm::host

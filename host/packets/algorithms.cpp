#include "host/packets/algorithms.h"

#include "host/core/supply.h"
#include "host/kernels/packets.h"
#include "opencl/base/packet_contract.h"

#include <array>

namespace clhsm::host {
namespace {

using enum IvForm;
using namespace kernels;

constexpr std::size_t planes_of_rounds(std::size_t rounds) { return (rounds + 1) * 32; }

constexpr std::array<AlgorithmFacts, algorithm_count> all_facts{{
    {"nea0"},
    {"nea1", 16, doubled, &snow3g_cipher, 0, 16, 0, Seconds(1.5e-6)},
    {"nea2", 16, counter, &aes_cipher, 10, planes_of_rounds(10), CLHSM_AES_PART, Seconds(0.25e-6)},
    {"nea3", 16, doubled, &zuc_cipher, CLHSM_ZUC_128, 16, 0, Seconds(1.5e-6)},
    {"nea4", 32, of_256_bit_set, &snow5g_cipher, 0, 32, 0, Seconds(1.5e-6)},
    {"nea5", 32, of_256_bit_set, &aes_cipher, 14, planes_of_rounds(14), CLHSM_AES_PART, Seconds(0.3e-6)},
    {"nea6", 32, of_256_bit_set, &zuc_cipher, CLHSM_ZUC_256, 32, 0, Seconds(2.5e-6)},
    {"kuznyechik", 32, counter, &kuznyechik_cipher, 0, CLHSM_KUZNYECHIK_KEY_BYTES, CLHSM_KUZNYECHIK_PART,
     Seconds(3.5e-6)},
    {"simon-ctr", 16, counter, &simon_ctr, 0, 16, CLHSM_SIMON_PART, Seconds(1.5e-6)},
    {"simon-encrypt", 16, counter, &simon_ecb, CLHSM_SIMON_ENCRYPT, 16, CLHSM_SIMON_PART, Seconds(1.5e-6)},
    {"simon-decrypt", 16, counter, &simon_ecb, CLHSM_SIMON_DECRYPT, 16, CLHSM_SIMON_PART, Seconds(1.5e-6)},
    {"nia0"},
    {"nia1", 16, doubled_for_mac, &snow3g_mac, 0, 16, 0, Seconds(1e-6)},
    {"nia2", 16, counter, &aes_cmac, 10, planes_of_rounds(10), 0, Seconds(0.6e-6)},
    {"nia3", 16, doubled_for_mac, &zuc_mac, 0, 16, 0, Seconds(1.5e-6)},
    {"nia4", 32, of_256_bit_set, &snow5g_mac, 0, 32, 0, Seconds(2.5e-6)},
    {"nia5", 32, of_256_bit_set, &aes256_mac, 14, planes_of_rounds(14), 0, Seconds(2.5e-6)},
    {"nia6", 32, of_256_bit_set, &zuc256_mac, 0, 32, 0, Seconds(2.5e-6)},
}};

} // namespace

const AlgorithmFacts& facts_of(Algorithm algorithm) { return all_facts.at(static_cast<std::size_t>(algorithm)); }

std::optional<Algorithm> algorithm_named(std::string_view name) {
    for (std::size_t index = 0; index < all_facts.size(); index++) {
        if (all_facts[index].name == name) return static_cast<Algorithm>(index);
    }
    return std::nullopt;
}

// A packet of the mean length is done in one step. Workers of longer ones take more.
std::uint32_t sharers_for(Algorithm algorithm, std::size_t count, std::size_t bytes) {
    const std::size_t part = facts_of(algorithm).part_size;
    return part == 0 || bytes == 0 ? 1 : static_cast<std::uint32_t>(divide_up(bytes, count * part));
}

} // namespace clhsm::host

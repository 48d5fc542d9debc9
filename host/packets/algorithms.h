// The ciphers and MACs for packets, and the facts that set them apart.
#pragma once

#include "host/core/kernel.h"
#include "host/threads/clock.h"

#include <optional>

namespace clhsm::host {

// Kuznyechik and SIMON are no 3GPP algorithms. Both are in counter mode, but for SIMON's two ECB directions.
enum class Algorithm : std::uint8_t {
    nea0,
    nea1,
    nea2,
    nea3,
    nea4,
    nea5,
    nea6,
    kuznyechik,
    simon_ctr,
    simon_encrypt,
    simon_decrypt,
    nia0,
    nia1,
    nia2,
    nia3,
    nia4,
    nia5,
    nia6,
};

constexpr std::size_t algorithm_count = static_cast<std::size_t>(Algorithm::nia6) + 1;

constexpr bool is_mac(Algorithm algorithm) { return algorithm >= Algorithm::nia0; }
constexpr bool is_null(Algorithm algorithm) { return algorithm == Algorithm::nea0 || algorithm == Algorithm::nia0; }
constexpr bool is_ecb(Algorithm algorithm) {
    return algorithm == Algorithm::simon_encrypt || algorithm == Algorithm::simon_decrypt;
}
constexpr bool is_aes(Algorithm algorithm) {
    return algorithm == Algorithm::nea2 || algorithm == Algorithm::nea5 || algorithm == Algorithm::nia2 ||
           algorithm == Algorithm::nia5;
}

// How COUNT, BEARER and DIRECTION make up the IV.
enum class IvForm : std::uint8_t { counter, doubled, doubled_for_mac, of_256_bit_set };

struct AlgorithmFacts {
    std::string_view name;
    std::size_t key_size = 0; // 0 for the null algorithms, which take any key or none
    IvForm iv = IvForm::counter;
    const Kernel* kernel = nullptr;
    std::uint32_t variant = 0;
    std::size_t kernel_key_size = 0;
    std::size_t part_size = 0; // that workers can do side by side; 0 if a packet has one worker
    Seconds host_time{};       // for 1,500 bytes on one core, roughly
};

const AlgorithmFacts& facts_of(Algorithm algorithm);
std::optional<Algorithm> algorithm_named(std::string_view name);

// How many workers each packet gets, when so many have so many bytes in all.
std::uint32_t sharers_for(Algorithm algorithm, std::size_t count, std::size_t bytes);

} // namespace clhsm::host

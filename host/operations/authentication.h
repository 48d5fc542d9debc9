// 3GPP authentication vectors and resynchronisation, from subscriber keys that arrive wrapped (AES-KWP).
#pragma once

#include "host/core/operation.h"
#include "host/crypto/aka.h"
#include "support/aka_vector.h"

#include <optional>

namespace clhsm::host {

constexpr std::size_t wrapping_overhead = 8;

enum class AkaResult {
    vector, // from RAND: RAND, XRES, CK, IK, SQN xor AK and MAC-A
    auts,   // from RAND, as a SIM does it: RAND, SQN xor AK* and MAC-S
    sqn,    // from that: SQN
};

enum class AkaAlgorithm { milenage, tuak, milenage_256 };

struct AkaScheme {
    AkaResult result = AkaResult::vector;
    Secret storage_key{};
    // For items that bring none.
    Secret operator_key{};
    std::array<std::uint8_t, amf_size> amf{};

    bool is_derived = false;        // operator keys are OPc or TOPc
    bool items_are_wrapped = false; // those that items bring
    bool is_tagged = false;         // each part of a result has a tag and a length before it

    AkaAlgorithm algorithm = AkaAlgorithm::milenage;
    std::size_t tuak_iterations = 1;
    Secret milenage_constants = standard_milenage_constants(); // or MILENAGE-256's
    std::size_t res_size = 8;
    std::size_t ck_size = 16;
    std::size_t ik_size = 16;
    std::size_t mac_size = 8;
    bool masks_by_mac = false; // with MILENAGE-256's f5**

    // With this, a vector has the form of support/aka_vector.h.
    std::optional<VectorKind> kind{};
    Bytes network{};

    std::size_t operator_key_size() const { return algorithm == AkaAlgorithm::milenage ? 16 : 32; }
};

// The operator key or nothing, the wrapped subscriber key, SQN with or without AMF, and the data, which starts with
// RAND.
inline constexpr std::array<Column, 4> vector_columns{{{.is_secret = true}, {}, {}, {.random_size = rand_size}}};

class Authenticate final : public Operation {
public:
    explicit Authenticate(AkaScheme scheme);

    const AkaScheme& scheme() const { return scheme_; }

    std::span<const Column> columns() const override;
    Admission admit(const Inputs& inputs) const override;
    std::shared_ptr<Worker> worker() const override;
    const Pipeline* pipeline() const override;
    Secret kernel_key() const override;
    const void* identity() const override { return pipeline(); }
    bool has_same_parameters(const Operation& other) const override;

private:
    AkaScheme scheme_;
    std::size_t output_size_ = 0;
};

// Nothing if it is not `size` bytes, wrapped under the key that `ecb` decrypts with.
std::optional<Secret> unwrap_exactly(Blocks& ecb, ByteView wrapped, std::size_t size);

} // namespace clhsm::host

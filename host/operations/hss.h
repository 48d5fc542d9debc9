// Verifying the stateful hash-based signatures of RFC 8554, with all of NIST SP 800-208's parameter sets. Signing would
// need a state that no backup or second member could ever repeat.
#pragma once

#include "host/core/operation.h"
#include "host/crypto/key.h"

namespace clhsm::host {

class HssKey final : public Key {
public:
    // Throws InvalidKey.
    explicit HssKey(ByteView value);

    std::uint32_t levels() const { return number_at(0); }
    // Of the top level.
    std::uint32_t tree_type() const { return number_at(4); }
    std::uint32_t one_time_type() const { return number_at(8); }
    Bytes public_key_info() const override;

private:
    std::uint32_t number_at(std::size_t offset) const;

    Bytes value_;
};

// The inputs are the message and the signature.
class HssVerify final : public Operation {
public:
    explicit HssVerify(ByteView public_key) : public_key_(to_bytes(public_key)) {}

    std::span<const Column> columns() const override { return public_columns<2>; }
    Admission admit(const Inputs& inputs) const override;
    std::shared_ptr<Worker> worker() const override;

private:
    Bytes public_key_;
};

} // namespace clhsm::host

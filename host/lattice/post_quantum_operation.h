// What the post-quantum operations that have kernels share.
#pragma once

#include "host/core/operation.h"
#include "host/crypto/cipher.h"
#include "host/lattice/post_quantum_key.h"

namespace clhsm::host {

// Any length of message fits a lone item, but only `max_item_bytes` fit a chunk. The last is ML-DSA's: it runs as lone
// items too, and takes mu for the message.
enum class Reach { batches, long_messages, given_mu };

class PostQuantumOperation : public Operation {
public:
    std::span<const Column> columns() const final { return pipeline_.columns; }
    const Pipeline* pipeline() const final { return reach_ == Reach::batches ? &pipeline_ : nullptr; }
    const void* identity() const final { return reach_ == Reach::batches ? key_.get() : nullptr; }

protected:
    PostQuantumOperation(const Pipeline& pipeline, PostQuantumKey::Pointer key, Reach reach)
        : pipeline_(pipeline), key_(std::move(key)), reach_(reach) {}

    std::size_t longest_message() const { return reach_ == Reach::batches ? max_item_bytes : max_held_size; }

    const Pipeline& pipeline_;
    PostQuantumKey::Pointer key_;
    Reach reach_;
};

} // namespace clhsm::host

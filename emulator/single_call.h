#pragma once

#include "emulator/mechanisms/mechanism.h"
#include "host/engine.h"

namespace clhsm::emulator {

// An operation between its Init and its end. Parts are gathered or hashed, and it then runs as a batch of one, so
// no plaintext leaves before its MAC has been checked.
class SingleCall {
public:
    SingleCall(Use use, Task task);

    void update(ByteView part);

    // In both of these, `whole` is the data of a one-part call, or nothing to end the parts.

    // How long the result will be. Throws if the data cannot give one.
    std::size_t output_size(std::optional<ByteView> whole) const;
    // `signature` is for verifying, and `output` for the rest. Nothing may follow this.
    CK_RV finish(host::Engine& engine, std::optional<ByteView> whole, ByteView signature, ByteSpan output);

private:
    ByteView unhashed(std::optional<ByteView> whole) const;
    CK_RV code_of(host::Status status) const;

    Use use_;
    Task task_;
    bool has_parts_ = false;
    std::optional<host::Hasher> hasher_;
    Secret gathered_;
};

} // namespace clhsm::emulator

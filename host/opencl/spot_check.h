#pragma once

#include "host/core/chunk.h"

#include <optional>

namespace clhsm::host {

// Holds a device to account for one chunk. One item, drawn at random, is computed in OpenSSL as well. A damaged copy
// of it goes along, since in honest traffic a device that accepts everything would otherwise look right.
class SpotCheck {
public:
    // Call it once the chunk has been filled.
    SpotCheck(const Operation& operation, Chunk& chunk);

    // Does the host's part, which is meant for the time that the device takes.
    void prepare();
    // Throws WrongAnswer.
    void verify() const;

private:
    struct Result {
        Status status = Status::ok;
        Secret output;
    };

    std::optional<Result> on_host(std::size_t position) const;
    void compare(std::size_t position, const std::optional<Result>& expected) const;

    const Operation& operation_;
    const Chunk& chunk_;
    std::size_t position_ = 0;
    bool has_decoy_;
    std::optional<Result> expected_;
};

} // namespace clhsm::host

#pragma once

#include "support/bytes.h"

#include <filesystem>
#include <optional>

namespace clhsm::host {

// Built programs and measurements on disk. The cache only ever saves time: an entry that is missing, damaged or cannot
// be written is a miss and no error.
class BinaryCache {
public:
    // An empty path turns the cache off.
    explicit BinaryCache(std::filesystem::path directory) : directory_(std::move(directory)) {}

    // `identity` is everything that the binary depends on.
    std::optional<Bytes> load(std::string_view identity) const;
    void store(std::string_view identity, ByteView binary) const;

private:
    std::filesystem::path path_of(std::string_view identity) const;

    std::filesystem::path directory_;
};

} // namespace clhsm::host

// From files and folders, however they were saved, to the bytes that they hold.
#pragma once

#include "clhsm/rsu.h"
#include "clients/rsu/format/structures.h"

#include <filesystem>
#include <functional>

namespace clhsm::rsu {

constexpr std::size_t max_file_size = std::size_t{64} << 20;
constexpr std::size_t max_files_in_folder = 100000;

struct SourceFile {
    clhsm_rsu_role role{};
    std::string name; // in quotes, or empty
    bool is_from_folder = false;
    Secret contents; // since a vendor's folder may have keys in it
};

// All that follows throws Unfit.

// Those in all of its folders, by name. Hidden ones are left out.
std::vector<std::filesystem::path> files_in(const std::filesystem::path& folder);
// It may be a pipe.
Secret read_file(const std::filesystem::path& path);
std::vector<SourceFile> read_sources(std::span<const clhsm_rsu_source> sources);

// Calls visit(number, value) for each line that has one, without what follows a #. It may throw std::runtime_error.
void each_value(ByteView contents, const std::function<void(std::size_t, std::string_view)>& visit);
// What starts like a bundle, as it is or from hex or base64. Nothing for anything else.
std::optional<Bytes> coer_in(ByteView contents);
// A HashedId8 or HashedId10 in hex on each line.
std::vector<Id> ids_in(ByteView contents);

} // namespace clhsm::rsu

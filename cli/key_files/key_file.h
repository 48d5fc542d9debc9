// A home-network private key, in any of the forms that operators keep one in.
#pragma once

#include "cli/input/input.h"
#include "cli/key_files/key_container.h"
#include "clients/suci/identifiers.h"

#include <optional>

namespace clhsm::cli {

constexpr std::size_t max_key_file_size = 65536;

struct PrivateKey {
    client::Scheme profile;
    Secret value; // 32 bytes, or ML-KEM's seed or decapsulation key

    bool is_seed() const { return value.size() == 64; }
};

// `wanted` is the profile that the user named. Throws std::runtime_error, which never quotes the contents.
PrivateKey parse_key_file(ByteView contents, std::optional<client::Scheme> wanted, const char* wanted_by = "--profile",
                          const AskPassphrase& ask = {});

// An error from `parse` gets the file's name.
template <class Parse>
auto read_key_file(const std::string& path, const Parse& parse, std::size_t limit = max_key_file_size) {
    InputFile file(path);
    const Secret contents = file.read_all(limit);
    try {
        return parse(contents);
    } catch (const std::runtime_error& error) {
        throw std::runtime_error(file.name() + ": " + error.what());
    }
}

} // namespace clhsm::cli

// What a 5G core's own configuration says: its home-network keys, and where its database is.
#pragma once

#include "cli/key_files/key_file.h"

namespace clhsm::cli {

struct CoreKey {
    std::uint8_t id;
    PrivateKey key;
    std::string stated_public_key{}; // as the file has it, if it does
};

// `core` is open5gs or free5gc. There is at least one key, and they are in the order of their ids.
// Throws std::runtime_error, which names a line and never quotes a key.
std::vector<CoreKey> read_core_keys(std::string_view core, const std::string& path);

struct DatabaseAddress {
    std::string uri;
    std::string name{}; // unless the URI has it
    bool is_an_argument = false;
};

// From the UDR's configuration, or from a URI that is given in its place.
DatabaseAddress read_database_address(std::string_view core, const std::string& path);

} // namespace clhsm::cli

// A group's own certificate authority, whose key each member holds.
#pragma once

#include "network/trust/credentials.h"
#include "network/trust/registry.h"

namespace clhsm::network {

inline std::filesystem::path authority_file(const std::filesystem::path& home) { return home / "authority.pem"; }
inline std::filesystem::path member_file(const std::filesystem::path& home) { return home / "member.pem"; }

// Where the server that runs on this home listens, with one address on each line.
inline std::filesystem::path addresses_file(const std::filesystem::path& home) { return home / "listening"; }

// It signs its own certificate.
Credentials create_authority();

// With a new key. Its name needs no escaping.
Credentials issue_credentials(const Credentials& authority, const Registration& holder, std::size_t days);
// This tells `clhsm` where to send its verbs. The server goes by its own list.
bool is_for_administrator(std::string_view certificate);

std::string name_in(std::string_view certificate);
// As 2030-01-31.
std::string last_day_of(std::string_view certificate);

} // namespace clhsm::network

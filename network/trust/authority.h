// A group's own certificate authority, whose key each member holds.
#pragma once

#include "network/trust/credentials.h"

namespace clhsm::network {

inline std::filesystem::path authority_file(const std::filesystem::path& home) { return home / "authority.pem"; }
inline std::filesystem::path member_file(const std::filesystem::path& home) { return home / "member.pem"; }

// It signs its own certificate.
Credentials create_authority();

// With a new key. `name` needs no escaping.
Credentials issue_credentials(const Credentials& authority, const std::string& name, bool is_member, std::size_t days);

std::string name_in(std::string_view certificate);
// As 2030-01-31.
std::string last_day_of(std::string_view certificate);

} // namespace clhsm::network

// The addresses of servers, as people write them and as gRPC wants them. Everything here throws std::runtime_error.
#pragma once

#include <string>
#include <vector>

namespace clhsm::network {

struct Address {
    std::string path; // of a Unix socket, absolute
    std::string host; // otherwise; an IPv6 address keeps its brackets
    std::string port;

    // unix:PATH, or HOST:PORT with or without tcp: before it.
    static Address parse(std::string_view text);

    bool is_local() const { return !path.empty(); }
    std::string text() const { return is_local() ? "unix:" + path : host + ":" + port; }
    // For a channel. gRPC resolves a name, and does so again when a connection fails.
    std::string target() const;
    // One for each of a name's addresses now, or none if it has none.
    std::vector<Address> resolved() const;
};

// One target for all. gRPC has no resolver for several names, so those are looked up here, once.
std::string group_target(const std::vector<Address>& members);

} // namespace clhsm::network

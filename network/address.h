// The addresses of servers, as people write them and as sockets want them. Everything here throws std::runtime_error.
#pragma once

#include <sys/socket.h>

#include <string>
#include <vector>

namespace clhsm::network {

class SocketAddress {
public:
    SocketAddress() = default;
    SocketAddress(const void* address, std::size_t size);

    const sockaddr* data() const { return reinterpret_cast<const sockaddr*>(&address_); }
    socklen_t size() const { return size_; }
    int family() const { return address_.ss_family; }
    // A stream that does not block, or -1.
    int open_socket() const { return socket(family(), SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0); }
    // In numbers. An IPv6 address has its brackets.
    std::string host() const;
    bool operator==(const SocketAddress& other) const;

private:
    sockaddr_storage address_{};
    socklen_t size_ = 0;
};

struct Address {
    std::string path; // of a Unix socket, absolute
    std::string host; // otherwise; an IPv6 address keeps its brackets
    std::string port;

    // unix:PATH, or HOST:PORT with or without tcp: before it.
    static Address parse(std::string_view text);

    bool is_local() const { return !path.empty(); }
    bool is_name() const;
    std::string text() const { return is_local() ? "unix:" + path : host + ":" + port; }
    // For a name, this waits for the name server, and gives none if that knows of none.
    std::vector<SocketAddress> socket_addresses() const;
    // One for each of a name's addresses now, or none if it has none.
    std::vector<Address> resolved() const;
};

} // namespace clhsm::network

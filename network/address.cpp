#include "network/address.h"

#include "support/handles.h"
#include "support/text.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <sys/un.h>

#include <array>
#include <filesystem>

namespace clhsm::network {
namespace {

bool drop_prefix(std::string_view& text, std::string_view prefix) {
    const bool has_it = text.starts_with(prefix);
    if (has_it) text.remove_prefix(prefix.size());
    return has_it;
}

} // namespace

SocketAddress::SocketAddress(const void* address, std::size_t size)
    : size_(static_cast<socklen_t>(std::min(size, sizeof address_))) {
    std::memcpy(&address_, address, size_);
}

std::string SocketAddress::host() const {
    std::array<char, NI_MAXHOST> text{};
    getnameinfo(data(), size_, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST);
    return family() == AF_INET6 ? "[" + std::string(text.data()) + "]" : text.data();
}

bool SocketAddress::operator==(const SocketAddress& other) const {
    return size_ == other.size_ && std::memcmp(data(), other.data(), size_) == 0;
}

Address Address::parse(std::string_view text) {
    const auto refuse = [whole = text](const char* why) {
        throw std::runtime_error("the address " + in_quotes(whole) + why);
    };
    text = trim(text);
    Address address;
    if (drop_prefix(text, "unix:")) {
        if (text.empty() || text.find_first_of(std::string_view(",\0", 2)) != std::string_view::npos)
            refuse(" needs a path, with no comma in it");
        address.path = std::filesystem::absolute(text).string();
        address.path.erase(0, address.path.find_first_not_of('/') - 1);
        if (address.path.size() >= sizeof sockaddr_un::sun_path) refuse(" has a path of over 107 bytes");
        return address;
    }
    for (const char* prefix : {"tcp://", "tcp:", "dns:///"}) drop_prefix(text, prefix);
    const std::size_t colon = std::min(text.rfind(':'), text.size());
    const std::string_view host = text.substr(0, colon);
    const std::size_t port = parse_number(text.substr(std::min(colon + 1, text.size()))).value_or(0);
    const bool has_brackets = host.starts_with('[') && host.ends_with(']');
    const auto belongs = [&](char byte) {
        return std::isalnum(static_cast<unsigned char>(byte)) != 0 ||
               std::string_view(has_brackets ? "[]:." : "._-").find(byte) != std::string_view::npos;
    };
    if (host.empty() || !std::all_of(host.begin(), host.end(), belongs) || port < 1 || port > 65535)
        refuse(" is neither unix:PATH nor HOST:PORT");
    return {{}, std::string(host), std::to_string(port)};
}

bool Address::is_name() const {
    in_addr number{};
    return !is_local() && !host.starts_with('[') && inet_pton(AF_INET, host.c_str(), &number) != 1;
}

std::vector<SocketAddress> Address::socket_addresses() const {
    if (is_local()) {
        sockaddr_un address{AF_UNIX, {}};
        path.copy(address.sun_path, sizeof address.sun_path - 1);
        return {{&address, sizeof address}};
    }
    const std::string bare = host.starts_with('[') ? host.substr(1, host.size() - 2) : host;
    addrinfo wanted{};
    wanted.ai_socktype = SOCK_STREAM;
    wanted.ai_flags = is_name() ? 0 : AI_NUMERICHOST;
    addrinfo* first = nullptr;
    if (getaddrinfo(bare.c_str(), port.c_str(), &wanted, &first) != 0) return {};
    const Handle<addrinfo, freeaddrinfo> list(first);
    std::vector<SocketAddress> found;
    for (const addrinfo* one = first; one != nullptr; one = one->ai_next) {
        const SocketAddress address(one->ai_addr, one->ai_addrlen);
        if (std::ranges::find(found, address) == found.end()) found.push_back(address);
    }
    return found;
}

std::vector<Address> Address::resolved() const {
    if (!is_name()) return {*this};
    const std::vector<SocketAddress> all = socket_addresses();
    // A machine with both kinds of address is one member.
    const int family = std::ranges::find(all, AF_INET, &SocketAddress::family) != all.end() ? AF_INET : AF_INET6;
    std::vector<Address> found;
    for (const SocketAddress& one : all) {
        if (one.family() == family) found.push_back({{}, one.host(), port});
    }
    std::ranges::sort(found, {}, &Address::host);
    return found;
}

} // namespace clhsm::network

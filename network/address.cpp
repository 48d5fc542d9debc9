#include "network/address.h"

#include "support/handles.h"
#include "support/text.h"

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

// A target is a URI.
std::string escaped_path(std::string_view path) {
    std::string escaped;
    for (const char byte : path) {
        const bool is_plain =
            std::isalnum(static_cast<unsigned char>(byte)) != 0 || std::strchr("/._-", byte) != nullptr;
        escaped += is_plain ? std::string(1, byte) : percent_encoded({&byte, 1});
    }
    return escaped;
}

} // namespace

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

std::string Address::target() const { return is_local() ? "unix:" + escaped_path(path) : "dns:///" + text(); }

std::vector<Address> Address::resolved() const {
    if (is_local() || host.starts_with('[')) return {*this};
    addrinfo wanted{};
    wanted.ai_socktype = SOCK_STREAM;
    addrinfo* first = nullptr;
    if (getaddrinfo(host.c_str(), nullptr, &wanted, &first) != 0) return {};
    const Handle<addrinfo, freeaddrinfo> list(first);
    std::vector<Address> found;
    // A machine with both kinds of address is one member.
    for (const int family : {AF_INET, AF_INET6}) {
        for (const addrinfo* one = first; one != nullptr; one = one->ai_next) {
            std::array<char, NI_MAXHOST> text{};
            if (one->ai_family != family ||
                getnameinfo(one->ai_addr, one->ai_addrlen, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST) != 0)
                continue;
            found.push_back({{}, family == AF_INET ? text.data() : "[" + std::string(text.data()) + "]", port});
        }
        if (!found.empty()) break;
    }
    std::sort(found.begin(), found.end(), [](const Address& a, const Address& b) { return a.host < b.host; });
    return found;
}

std::string group_target(const std::vector<Address>& members) {
    if (members.size() == 1) return members.front().target();
    std::vector<Address> all;
    for (const Address& member : members) {
        const std::vector<Address> found = member.resolved();
        all.insert(all.end(), found.begin(), found.end());
    }
    if (all.empty()) throw std::runtime_error("none of the servers' names can be resolved");
    const bool has_six = std::any_of(all.begin(), all.end(), [](const Address& one) { return one.host[0] == '['; });
    std::string target = all.front().is_local() ? "unix" : has_six ? "ipv6" : "ipv4";
    for (const Address& one : all) {
        target += &one == &all.front() ? ':' : ',';
        target += one.is_local()                  ? escaped_path(one.path)
                  : has_six && one.host[0] != '[' ? "[::ffff:" + one.host + "]:" + one.port
                                                  : one.text();
    }
    return target;
}

} // namespace clhsm::network

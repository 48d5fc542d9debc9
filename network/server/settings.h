#pragma once

#include "network/address.h"

#include <filesystem>
#include <optional>

namespace clhsm::server {

// For each client. All that come over Unix sockets count as one. docs/reference/clhsmd.md explains each.
struct ClientLimits {
    std::size_t message_mib = 8;
    std::size_t streams = 4096;
    std::size_t sessions = 16384;
    std::size_t queue_calls = 1024;
    std::size_t queue_items = std::size_t{1} << 20;
    std::size_t memory_mib = 256;
    std::size_t wrong_pins = 5; // in a minute

    std::size_t message_size() const { return message_mib << 20; }
};

struct Settings {
    std::filesystem::path home;
    std::vector<network::Address> listen{};
    std::optional<network::Address> primary{};
    std::optional<network::Address> advertised{};
    std::optional<network::Address> metrics{};
    bool promotes = false;
    std::size_t lease_seconds = 900; // long enough for the primary's machine to restart
    bool is_socket_for_group = false;
    std::size_t drain_seconds = 10;
    ClientLimits limits{};

    // How often members hear from each other.
    std::chrono::milliseconds heartbeat() const {
        return std::chrono::milliseconds(std::min<std::size_t>(1000, 1000 * lease_seconds / 8));
    }
};

} // namespace clhsm::server

#pragma once

#include <chrono>
#include <filesystem>
#include <string>
#include <vector>

namespace clhsm::emulator {

// What makes the module a client of clhsmd. docs/reference/network-client.md explains each.
struct ClientSettings {
    std::vector<std::string> servers{}; // with none, the module is an HSM itself
    std::string primary{};              // if empty, the first server
    std::filesystem::path certificate{};
    std::filesystem::path home{}; // where it keeps what it learns of the group
    std::chrono::milliseconds failover{1200};
    std::chrono::milliseconds timeout{10000};
    std::size_t queue_items = 0;
    bool is_luna_client = false;
    bool needs_one_server = false; // for a verb that is meant for one member
};

} // namespace clhsm::emulator

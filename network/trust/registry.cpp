#include "network/trust/registry.h"

#include "support/whole_file.h"

#include <nlohmann/json.hpp>

namespace clhsm::network {

std::string read_registry(const std::filesystem::path& home) {
    return read_text_if_present(registry_file(home), std::size_t{1} << 22);
}

Registry parse_registry(const std::string& text) try {
    Registry registry;
    if (text.empty()) return registry;
    const auto file = nlohmann::json::parse(text);
    if (file.at("version") != 1) throw std::runtime_error("clients.json is from a later version of clhsm");
    registry.revoked = {file.value("revoked_clients", std::set<std::string>()),
                        file.value("revoked_members", std::set<std::string>())};
    registry.changes = file.value("changes", registry.changes);
    for (const nlohmann::json& entry : file.at("clients")) {
        const Registration one{entry.at("name"),  entry.at("fingerprint"), entry.at("expires"),
                               entry.at("slots"), entry.at("member"),      entry.at("revoked")};
        if (one.is_revoked)
            (one.is_member ? registry.revoked.members : registry.revoked.clients).insert(one.fingerprint);
        registry.clients.push_back(one);
    }
    return registry;
} catch (const nlohmann::json::exception& error) {
    throw std::runtime_error("clients.json is damaged: " + printable(error.what()));
}

void write_registry(const std::filesystem::path& home, const Registry& registry) {
    nlohmann::json list = nlohmann::json::array();
    for (const Registration& one : registry.clients) {
        list.push_back({{"name", one.name},
                        {"fingerprint", one.fingerprint},
                        {"expires", one.expires},
                        {"slots", one.slots},
                        {"member", one.is_member},
                        {"revoked", one.is_revoked}});
    }
    const nlohmann::json file{{"version", 1},
                              {"clients", list},
                              {"revoked_clients", registry.revoked.clients},
                              {"revoked_members", registry.revoked.members},
                              {"changes", registry.changes}};
    write_whole_file(registry_file(home), bytes_of(file.dump(2) + "\n"), IfPresent::replace);
}

} // namespace clhsm::network

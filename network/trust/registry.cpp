#include "network/trust/registry.h"

#include "support/whole_file.h"

#include <nlohmann/json.hpp>

namespace clhsm::network {
namespace {

constexpr std::array<const char*, 3> access_names{"any", "user", "admin"};

Access access_named(const std::string& name) {
    const auto* found = std::ranges::find(access_names, name);
    if (found == access_names.end()) throw std::runtime_error("clients.json has the unknown role " + in_quotes(name));
    return static_cast<Access>(found - access_names.begin());
}

} // namespace

const char* name_of(Access access) { return access_names.at(static_cast<std::size_t>(access)); }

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
    registry.recovery_key = file.value("recovery_key", "");
    for (const nlohmann::json& entry : file.at("clients")) {
        const Registration one{entry.at("name"),
                               entry.at("fingerprint"),
                               entry.at("expires"),
                               entry.at("slots"),
                               entry.at("member"),
                               entry.at("revoked"),
                               access_named(entry.value("role", "any"))};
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
                        {"revoked", one.is_revoked},
                        {"role", name_of(one.access)}});
    }
    const nlohmann::json file{{"version", 1},
                              {"clients", list},
                              {"revoked_clients", registry.revoked.clients},
                              {"revoked_members", registry.revoked.members},
                              {"changes", registry.changes},
                              {"recovery_key", registry.recovery_key}};
    write_whole_file(registry_file(home), bytes_of(file.dump(2) + "\n"), IfPresent::replace);
}

} // namespace clhsm::network

#include "network/trust/registry.h"

#include "support/whole_file.h"

#include <nlohmann/json.hpp>

namespace clhsm::network {

std::string read_registry(const std::filesystem::path& home) {
    const std::filesystem::path file = registry_file(home);
    return std::filesystem::exists(file) ? std::string(text_of(read_text_file(file, std::size_t{1} << 22))) : "";
}

std::vector<Registration> parse_registry(const std::string& text) try {
    std::vector<Registration> registrations;
    if (text.empty()) return registrations;
    const auto file = nlohmann::json::parse(text);
    if (file.at("version") != 1) throw std::runtime_error("clients.json is from a later version of clhsm");
    for (const nlohmann::json& entry : file.at("clients")) {
        registrations.push_back({entry.at("name"), entry.at("fingerprint"), entry.at("expires"), entry.at("slots"),
                                 entry.at("member"), entry.at("revoked")});
    }
    return registrations;
} catch (const nlohmann::json::exception& error) {
    throw std::runtime_error("clients.json is damaged: " + printable(error.what()));
}

void write_registry(const std::filesystem::path& home, const std::vector<Registration>& registrations) {
    nlohmann::json list = nlohmann::json::array();
    for (const Registration& one : registrations) {
        list.push_back({{"name", one.name},
                        {"fingerprint", one.fingerprint},
                        {"expires", one.expires},
                        {"slots", one.slots},
                        {"member", one.is_member},
                        {"revoked", one.is_revoked}});
    }
    const nlohmann::json file{{"version", 1}, {"clients", list}};
    write_whole_file(registry_file(home), bytes_of(file.dump(2) + "\n"), IfPresent::replace);
}

} // namespace clhsm::network

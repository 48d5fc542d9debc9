// clients.json: the certificates that have been issued, and what each may use. All here throws std::runtime_error.
#pragma once

#include <cstdint>
#include <filesystem>
#include <set>
#include <string>
#include <vector>

namespace clhsm::network {

struct Registration {
    std::string name;
    std::string fingerprint;
    std::string expires;
    std::set<std::uint64_t> slots;
    bool is_member = false;
    bool is_revoked = false;
};

inline std::filesystem::path registry_file(const std::filesystem::path& home) { return home / "clients.json"; }

// The file's text, which is empty if there is no file.
std::string read_registry(const std::filesystem::path& home);
std::vector<Registration> parse_registry(const std::string& text);
void write_registry(const std::filesystem::path& home, const std::vector<Registration>& registrations);

} // namespace clhsm::network

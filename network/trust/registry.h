// clients.json: the certificates that have been issued, and what each may use. All here throws std::runtime_error.
#pragma once

#include <cstdint>
#include <filesystem>
#include <set>
#include <string>
#include <vector>

namespace clhsm::network {

// Which roles a client's certificate lets it log in as. An administrator has them all, on every partition.
enum class Access { any_role, crypto_user, administrator };
constexpr Access last_of(Access /*any*/) { return Access::administrator; }
const char* name_of(Access access);

struct Registration {
    std::string name;
    std::string fingerprint;
    std::string expires;
    std::set<std::uint64_t> slots;
    bool is_member = false;
    bool is_revoked = false;
    Access access = Access::any_role;
};

// Certificates, by their fingerprints. A revocation is never taken back, so two sets merge with no conflict.
struct Revocations {
    std::set<std::string> clients;
    std::set<std::string> members;

    bool contains(const std::string& fingerprint) const {
        return clients.contains(fingerprint) || members.contains(fingerprint);
    }
    void add(const Revocations& other) {
        clients.insert(other.clients.begin(), other.clients.end());
        members.insert(other.members.begin(), other.members.end());
    }
    bool operator==(const Revocations&) const = default;
};

struct Registry {
    std::vector<Registration> clients;
    Revocations revoked;                // also those whose names have been issued again
    std::vector<std::uint64_t> changes; // a random number for each, which tell whether one list descends from another
    std::string recovery_key;           // a SubjectPublicKeyInfo in hex, or nothing
};

inline std::filesystem::path registry_file(const std::filesystem::path& home) { return home / "clients.json"; }

// The file's text, which is empty if there is no file.
std::string read_registry(const std::filesystem::path& home);
Registry parse_registry(const std::string& text);
void write_registry(const std::filesystem::path& home, const Registry& registry);

} // namespace clhsm::network

// wrong-pins.json: each client's wrong PINs, across the group. Any two copies merge, in any order, to the same, so
// members count with no primary. Reading and writing throw std::runtime_error.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <set>
#include <string>

namespace clhsm::network {

class WrongPins {
public:
    struct Key {
        std::string fingerprint;
        std::string serial; // of the partition
        std::uint64_t role = 0;

        auto operator<=>(const Key&) const = default; // NOLINT(modernize-use-nullptr): the compiler writes the 0
    };

    // Each attempt is named by its time in microseconds, or by one more than any earlier.
    struct Run {
        std::uint64_t cleared = 0; // those up to this no longer count
        std::uint64_t locked = 0;  // the one that locked the client out
        std::set<std::uint64_t> attempts;

        bool operator==(const Run&) const = default;
    };

    // It is `limit` for a client that is locked out. A new limit lets none back in.
    std::uint64_t count(const Key& key, std::uint64_t limit) const;
    void add(const Key& key);
    void lock_if_at(const Key& key, std::uint64_t limit);
    // Returns whether there were any.
    bool clear(const std::function<bool(const Key&)>& is_chosen);
    std::set<std::string> locked_certificates() const;

    void merge(const WrongPins& other);
    bool operator==(const WrongPins&) const = default;

    static WrongPins parse(std::string_view text);
    std::string text() const;
    // Whoever writes holds the home's FolderLock, and merges first.
    static std::filesystem::path file(const std::filesystem::path& home) { return home / "wrong-pins.json"; }
    static WrongPins read(const std::filesystem::path& home);
    void write(const std::filesystem::path& home) const;

private:
    std::map<Key, Run> runs_;
};

} // namespace clhsm::network

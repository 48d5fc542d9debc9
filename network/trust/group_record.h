// group.json: what one home knows of its group. clhsmd alone writes it. All here throws std::runtime_error.
#pragma once

#include "network/trust/registry.h"

#include <map>
#include <optional>

namespace clhsm::network {

// The latest state of each partition by its slot, and of the list of clients.
using Tips = std::map<std::uint64_t, std::uint64_t>;
constexpr std::uint64_t registry_slot = UINT64_MAX;

struct KnownMember {
    std::string name;
    std::string fingerprint;
    std::string address;
    bool holds_authority = false;
    std::uint64_t promotion = 0; // the latest that it knew of
    bool is_ahead = false;       // it has changes from this promotion that this home lacks
    bool has_diverged = false;   // it has any changes that this home lacks
    bool is_excused = false;     // this home was promoted without it, and has not heard from it since

    bool operator==(const KnownMember&) const = default;
};

struct GroupRecord {
    std::string id;        // of this home, at random
    std::string authority; // its fingerprint. Under another, this record is void
    bool is_primary = true;
    // The time in milliseconds, or one more than any earlier. So the later wins even if it knew of no other.
    std::uint64_t promotion = 0;
    std::string primary; // its id

    // When it was last known to be up to date: under which promotion, with what, and for how long that lets it serve.
    std::optional<std::uint64_t> followed;
    Tips tips;
    std::int64_t lease_end = 0; // in milliseconds since 1970

    // The command line of its last start, which a service manager will give again.
    std::string named_primary;
    bool was_told_to_promote = false;

    std::map<std::string, KnownMember> members; // the others, by id
    Revocations revoked;
    std::set<std::string> keyholders; // the certificates that have been given the authority's key

    bool operator==(const GroupRecord&) const = default;
};

inline std::filesystem::path group_file(const std::filesystem::path& home) { return home / "group.json"; }

// `clhsm member promote` makes the first. The server answers in the second, which is empty if it has been promoted.
inline std::filesystem::path promotion_request_file(const std::filesystem::path& home) { return home / "promote"; }
inline std::filesystem::path promotion_answer_file(const std::filesystem::path& home) { return home / "promoted"; }

GroupRecord parse_group_record(std::string_view text);
std::optional<GroupRecord> read_group_record(const std::filesystem::path& home);
void write_group_record(const std::filesystem::path& home, const GroupRecord& record);

} // namespace clhsm::network

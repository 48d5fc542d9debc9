#include "network/trust/group_record.h"

#include "support/whole_file.h"

#include <nlohmann/json.hpp>

namespace clhsm::network {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Revocations, clients, members)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KnownMember, name, fingerprint, address, holds_authority, promotion, is_ahead,
                                   has_diverged, is_excused)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GroupRecord, id, authority, is_primary, promotion, primary, tips, lease_end,
                                   named_primary, was_told_to_promote, members, revoked, keyholders)

GroupRecord parse_group_record(std::string_view text) try {
    const auto file = nlohmann::json::parse(text);
    if (file.at("version") != 1) throw std::runtime_error("group.json is from a later version of clhsm");
    auto record = file.get<GroupRecord>();
    if (file.contains("followed")) record.followed = file.at("followed").get<std::uint64_t>();
    return record;
} catch (const nlohmann::json::exception& error) {
    throw std::runtime_error("group.json is damaged; remove it, and start this member with --primary: " +
                             printable(error.what()));
}

std::optional<GroupRecord> read_group_record(const std::filesystem::path& home) {
    if (!std::filesystem::exists(group_file(home))) return std::nullopt;
    return parse_group_record(text_of(read_text_file(group_file(home), std::size_t{1} << 22)));
}

void write_group_record(const std::filesystem::path& home, const GroupRecord& record) {
    nlohmann::json file = record;
    file["version"] = 1;
    if (record.followed) file["followed"] = *record.followed;
    write_whole_file(group_file(home), bytes_of(file.dump(2) + "\n"), IfPresent::replace);
}

} // namespace clhsm::network

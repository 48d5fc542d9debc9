#include "cli/commands/status.h"

#include "cli/access/server.h"
#include "cli/output/listing.h"
#include "network/trust/authority.h"
#include "support/paths.h"
#include "support/whole_file.h"

namespace clhsm::cli {
namespace {

using admin::MemberHealth;

// With no server named, it asks the one that runs on this home, as that member itself.
emulator::ClientSettings settings_for_status() {
    emulator::ClientSettings settings = client_settings();
    if (!settings.servers.empty()) return settings;
    const std::filesystem::path home = clhsm_home();
    const std::string lines = read_text_if_present(network::addresses_file(home), 65536);
    for (std::string_view rest = lines; !rest.empty();) {
        const std::string address(trim(take_until(rest, '\n')));
        if (settings.servers.empty() || address.starts_with("unix:")) settings.servers = {address};
    }
    if (settings.servers.empty())
        throw std::runtime_error("no clhsmd runs on " + in_quotes(home.string()) + "; name one with CLHSM_SERVER");
    settings.certificate = network::member_file(home);
    settings.home.clear();
    return settings;
}

bool is_well(const MemberHealth& member) {
    return member.state == "serving" && member.lag_seconds == 0 &&
           std::ranges::all_of(member.devices, [](const auto& device) { return device.second; });
}

std::vector<Cell> row_for(const MemberHealth& member) {
    if (member.state == MemberHealth().state)
        return {member.name, member.address, {}, member.state, {}, {}, {}, {}, {}, {}, {}};
    std::string devices = "host";
    for (const auto& [name, is_healthy] : member.devices) devices += ", " + name + (is_healthy ? "" : " (set aside)");
    return {member.name,
            member.address,
            member.is_primary ? "primary" : "follower",
            member.state,
            member.lag_seconds,
            member.lease_seconds,
            member.applications,
            member.sessions,
            member.items_a_second,
            member.queued_items,
            devices};
}

} // namespace

ExitStatus status(const StatusOptions& options) {
    const admin::GroupStatus group = open_server(settings_for_status(), options)->status();
    Table members{"members",
                  {"member", "address", "role", "state", "lag_s", "lease_s", "processes", "sessions", "items_per_s",
                   "queued", "devices"},
                  {}};
    Table faults{"faults", {"member", "why_it_does_not_serve"}, {}};
    Table locked{"locked_out", {"locked_out", "name", "partition", "member"}, {}};
    Table expiring{"expiring", {"certificate", "kind", "expires"}, {}};
    for (const MemberHealth& member : group.members) {
        members.rows.push_back(row_for(member));
        if (!member.reason.empty()) faults.rows.push_back({member.name, member.reason});
        for (const auto& [partition, role] : member.locked_roles)
            locked.rows.push_back({"role", role, partition, member.name});
    }
    const auto soon = static_cast<std::uint64_t>(std::time(nullptr)) + options.days * 24 * 3600;
    for (const admin::ClientInfo& one : group.certificates) {
        if (one.is_locked) locked.rows.push_back({"client", one.name, {}, {}});
        if (one.expiry() <= soon) expiring.rows.push_back({one.name, one.kind(), one.expires});
    }
    print_tables({members, faults, locked, expiring}, options.json);
    const bool is_all_well =
        std::ranges::all_of(group.members, is_well) && locked.rows.empty() && expiring.rows.empty();
    return is_all_well ? all_good : some_refused;
}

} // namespace clhsm::cli

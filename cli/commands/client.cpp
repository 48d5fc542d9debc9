// The certificates of clhsmd's clients and members.
#include "cli/access/connection.h"
#include "cli/access/home.h"
#include "cli/access/server_files.h"
#include "cli/output/list_filter.h"
#include "cli/output/listing.h"
#include "network/trust/authority.h"
#include "network/trust/group_record.h"
#include "network/trust/wrong_pins.h"
#include "support/text.h"
#include "support/whole_file.h"

namespace clhsm::cli {
namespace {

using network::Credentials;
using network::Registration;

constexpr std::size_t member_days = 3650;

// With what the group has revoked beyond the file, as after a restore.
network::Registry current_registry(const std::filesystem::path& home) {
    network::Registry registry = network::parse_registry(network::read_registry(home));
    registry.revoked.add(network::read_group_record(home).value_or(network::GroupRecord()).revoked);
    for (Registration& one : registry.clients) one.is_revoked = registry.revoked.contains(one.fingerprint);
    return registry;
}

// Changes the list under the lock, and saves it. A primary that a member holds back must be able to revoke that one.
void change_registry(Home& home, const std::function<void(network::Registry&)>& edit, bool revokes = false) {
    const std::optional<network::GroupRecord> group = network::read_group_record(home.path());
    const bool is_held_back = group && group->is_primary && home.store().is_follower();
    if (!revokes || !is_held_back) home.store().refuse_if_follower();
    const AdministrationLock lock;
    network::Registry registry = current_registry(home.path());
    edit(registry);
    // A revocation reaches the others in any case, and must not keep this list from taking a newer one's place.
    if (!is_held_back)
        host::fill_random({reinterpret_cast<std::uint8_t*>(&registry.changes.emplace_back()), sizeof(std::uint64_t)});
    network::write_registry(home.path(), registry);
}

Registration& registration_named(network::Registry& registry, const std::string& name) {
    for (Registration& one : registry.clients) {
        if (one.name == name) return one;
    }
    throw std::runtime_error("there is no client " + in_quotes(name) + "; `clhsm client list` shows them");
}

std::set<std::uint64_t> assigned_slots(Home& home, const Options& options) {
    if (options.assigned.empty()) return {home.partition().slot};
    std::set<std::uint64_t> slots;
    for (const std::string& label : options.assigned) slots.insert(home.partition_named(label).slot);
    return slots;
}

// It adds the certificate to the list, and returns it as listed.
Registration issue_to(const std::filesystem::path& file, const Credentials& authority, Registration wanted,
                      std::size_t days, network::Registry& registry, IfPresent if_present = IfPresent::refuse) {
    Credentials made = network::issue_credentials(authority, wanted.name, wanted.is_member, days);
    made.revoked_members = registry.revoked.members;
    write_whole_file(file, bytes_of(made.text()), if_present);
    wanted.fingerprint = network::fingerprint_of(made.certificate);
    wanted.expires = network::last_day_of(made.certificate);
    std::erase_if(registry.clients, [&](const Registration& other) { return other.name == wanted.name; });
    return registry.clients.emplace_back(wanted);
}

void issue_own(const std::filesystem::path& home, const Credentials& authority, network::Registry& registry) {
    std::string name;
    for (std::size_t number = registry.clients.size() + 1;
         name.empty() || std::ranges::count(registry.clients, name, &Registration::name) != 0; number++)
        name = "primary-" + std::to_string(number);
    issue_to(network::member_file(home), authority, {name, {}, {}, {}, true}, member_days, registry,
             IfPresent::replace);
}

// The first certificate brings the authority about, and this server's own certificate with it.
Credentials open_authority(const std::filesystem::path& home, network::Registry& registry) {
    const std::filesystem::path file = network::authority_file(home);
    const bool is_member = std::filesystem::exists(network::member_file(home));
    if (!std::filesystem::exists(file)) {
        if (is_member)
            throw std::runtime_error("this member has no authority.pem; copy it from one that has, or issue there");
        write_whole_file(file, bytes_of(network::create_authority().text()), IfPresent::refuse);
        registry.revoked = {};
    }
    Credentials authority = Credentials::read(file);
    if (!is_member) {
        issue_own(home, authority, registry);
        network::write_registry(home, registry);
    }
    return authority;
}

void check_client_name(const std::string& name) {
    const auto belongs = [](char byte) {
        return std::isalnum(static_cast<unsigned char>(byte)) != 0 || byte == '.' || byte == '-' || byte == '_';
    };
    if (name.empty() || name.size() > 64 || !std::all_of(name.begin(), name.end(), belongs) || name == "local")
        throw std::runtime_error(
            "a client's name has 1 to 64 letters, digits, dots, hyphens and underscores, and is not 'local'");
}

} // namespace

ExitStatus client_issue(const Options& options) {
    check_client_name(options.label);
    Home home(options);
    Registration wanted{options.label, {}, {}, {}, options.is_member};
    if (!options.is_member) wanted.slots = assigned_slots(home, options);
    const std::string file = options.file.empty() ? options.label + ".pem" : options.file;
    change_registry(home, [&](network::Registry& registry) {
        const Credentials authority = open_authority(home.path(), registry);
        for (const Registration& other : registry.clients) {
            if (other.name == wanted.name && !other.is_revoked)
                throw std::runtime_error(in_quotes(wanted.name) +
                                         " has a certificate; revoke it, or take another name");
        }
        const std::size_t usual_days = options.is_member ? member_days : 730;
        wanted = issue_to(file, authority, wanted, options.days != 0 ? options.days : usual_days, registry);
    });
    print("Wrote the key and certificate of " + in_quotes(wanted.name) + " to " + in_quotes(file) +
          ". They are good until " + wanted.expires + ".\n");
    return all_good;
}

ExitStatus client_assign(const Options& options) {
    Home home(options);
    const std::set<std::uint64_t> slots = assigned_slots(home, options);
    change_registry(home, [&](network::Registry& registry) {
        Registration& found = registration_named(registry, options.label);
        if (found.is_member || found.is_revoked)
            throw std::runtime_error(in_quotes(found.name) + (found.is_revoked ? " is revoked" : " is a member"));
        found.slots = slots;
    });
    print("Assigned " + in_quotes(options.label) + " to those partitions, and no others.\n");
    return all_good;
}

ExitStatus client_revoke(const Options& options) {
    Home home(options);
    std::string advice;
    const auto revoke = [&](network::Registry& registry) {
        Registration& found = registration_named(registry, options.label);
        found.is_revoked = true;
        (found.is_member ? registry.revoked.members : registry.revoked.clients).insert(found.fingerprint);
        if (!found.is_member) return;
        advice = "If that member's authority.pem was taken too, the group needs a new authority.\n";
        const std::string own = read_text_if_present(network::member_file(home.path()), std::size_t{1} << 18);
        if (network::fingerprint_of(own) != found.fingerprint) return;
        issue_own(home.path(), open_authority(home.path(), registry), registry);
        advice = "It was this server's own, so member.pem is new. Restart clhsmd.\n" + advice;
    };
    change_registry(home, revoke, true);
    print("Revoked the certificate of " + in_quotes(options.label) + ".\n" + advice);
    return all_good;
}

ExitStatus client_unlock(const Options& options) {
    Home home(options);
    network::Registry registry = current_registry(home.path());
    const std::string fingerprint = registration_named(registry, options.label).fingerprint;
    const bool had_any = forget_wrong_pins(
        home.path(), [&](const network::WrongPins::Key& key) { return key.fingerprint == fingerprint; });
    print(had_any ? "Unlocked " + in_quotes(options.label) + ".\n"
                  : in_quotes(options.label) + " has no wrong PINs.\n");
    return all_good;
}

ExitStatus client_list(const Options& options) {
    Home home(options);
    const std::vector<StoredPartition> partitions = home.partitions();
    std::vector<std::vector<Cell>> rows;
    const std::set<std::string> locked = network::WrongPins::read(home.path()).locked_certificates();
    for (const Registration& one : current_registry(home.path()).clients) {
        std::string labels;
        for (const StoredPartition& partition : partitions) {
            if (one.slots.contains(partition.slot)) append_item(labels, ", ", partition.label());
        }
        rows.push_back({one.name, one.is_member ? "member" : "client",
                        one.is_revoked                     ? "revoked"
                        : locked.contains(one.fingerprint) ? "locked out"
                                                           : "issued",
                        one.expires, labels, one.fingerprint});
    }
    print_listing({"name", "kind", "state", "expires", "partitions", "fingerprint"}, rows, options.json);
    return all_good;
}

} // namespace clhsm::cli

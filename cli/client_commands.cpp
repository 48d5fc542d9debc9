// The certificates of clhsmd's clients and members.
#include "cli/connection.h"
#include "cli/home.h"
#include "cli/list_filter.h"
#include "cli/listing.h"
#include "network/trust/authority.h"
#include "network/trust/registry.h"
#include "support/text.h"
#include "support/whole_file.h"

namespace clhsm::cli {
namespace {

using network::Credentials;
using network::Registration;

constexpr std::size_t member_days = 3650;

// Changes the list under the lock, and saves it.
void change_registry(Home& home, const std::function<void(std::vector<Registration>&)>& edit) {
    if (std::filesystem::exists(home.store().follower_mark()))
        throw std::runtime_error("this member follows a primary, and certificates are issued and revoked there");
    const AdministrationLock lock;
    std::vector<Registration> registrations = network::parse_registry(network::read_registry(home.path()));
    edit(registrations);
    network::write_registry(home.path(), registrations);
}

Registration& registration_named(std::vector<Registration>& registrations, const std::string& name) {
    for (Registration& one : registrations) {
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

Registration issue_to(const std::filesystem::path& file, const Credentials& authority, Registration wanted,
                      std::size_t days) {
    const Credentials made = network::issue_credentials(authority, wanted.name, wanted.is_member, days);
    write_whole_file(file, bytes_of(made.text()), IfPresent::refuse);
    wanted.fingerprint = network::fingerprint_of(made.certificate);
    wanted.expires = network::last_day_of(made.certificate);
    return wanted;
}

// The first certificate brings the authority about, and this server's own certificate with it.
Credentials open_authority(const std::filesystem::path& home, std::vector<Registration>& registrations) {
    const std::filesystem::path file = network::authority_file(home);
    const bool is_member = std::filesystem::exists(network::member_file(home));
    if (!std::filesystem::exists(file)) {
        if (is_member)
            throw std::runtime_error("this member has no authority.pem; copy it from the one that has, or issue there");
        write_whole_file(file, bytes_of(network::create_authority().text()), IfPresent::refuse);
    }
    Credentials authority = Credentials::read(file);
    if (!is_member) {
        const std::string name = "primary-" + std::to_string(registrations.size() + 1);
        registrations.push_back(issue_to(network::member_file(home), authority, {name, {}, {}, {}, true}, member_days));
        network::write_registry(home, registrations);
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
    change_registry(home, [&](std::vector<Registration>& registrations) {
        const Credentials authority = open_authority(home.path(), registrations);
        for (const Registration& other : registrations) {
            if (other.name == wanted.name && !other.is_revoked)
                throw std::runtime_error(in_quotes(wanted.name) +
                                         " has a certificate; revoke it, or take another name");
        }
        std::erase_if(registrations, [&](const Registration& other) { return other.name == wanted.name; });
        const std::size_t usual_days = options.is_member ? member_days : 730;
        wanted = issue_to(file, authority, wanted, options.days != 0 ? options.days : usual_days);
        registrations.push_back(wanted);
    });
    print("Wrote the key and certificate of " + in_quotes(wanted.name) + " to " + in_quotes(file) +
          ". They are good until " + wanted.expires + ".\n");
    return all_good;
}

ExitStatus client_assign(const Options& options) {
    Home home(options);
    const std::set<std::uint64_t> slots = assigned_slots(home, options);
    change_registry(home, [&](std::vector<Registration>& registrations) {
        Registration& found = registration_named(registrations, options.label);
        if (found.is_member || found.is_revoked)
            throw std::runtime_error(in_quotes(found.name) + (found.is_revoked ? " is revoked" : " is a member"));
        found.slots = slots;
    });
    print("Assigned " + in_quotes(options.label) + " to those partitions, and no others.\n");
    return all_good;
}

ExitStatus client_revoke(const Options& options) {
    Home home(options);
    change_registry(home, [&](std::vector<Registration>& registrations) {
        registration_named(registrations, options.label).is_revoked = true;
    });
    print("Revoked the certificate of " + in_quotes(options.label) + ".\n");
    return all_good;
}

ExitStatus client_list(const Options& options) {
    Home home(options);
    const std::vector<StoredPartition> partitions = home.partitions();
    std::vector<std::vector<Cell>> rows;
    for (const Registration& one : network::parse_registry(network::read_registry(home.path()))) {
        std::string labels;
        for (const StoredPartition& partition : partitions) {
            if (one.slots.contains(partition.slot)) append_item(labels, ", ", partition.label());
        }
        rows.push_back({one.name, one.is_member ? "member" : "client", one.is_revoked ? "revoked" : "issued",
                        one.expires, labels, one.fingerprint});
    }
    print_listing({"name", "kind", "state", "expires", "partitions", "fingerprint"}, rows, options.json);
    return all_good;
}

} // namespace clhsm::cli

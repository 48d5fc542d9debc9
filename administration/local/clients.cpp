#include "administration/local/clients.h"

#include "administration/local/audit_log.h"
#include "network/trust/authority.h"
#include "network/trust/group_record.h"
#include "network/trust/wrong_pins.h"
#include "support/folder_lock.h"
#include "support/text.h"
#include "support/whole_file.h"

namespace clhsm::admin {
namespace {

using network::Credentials;
using network::Registration;

constexpr std::size_t client_days = 730;
constexpr std::size_t member_days = most_certificate_days;

// With what the group has revoked beyond the file, as after a restore.
network::Registry current_registry(const std::filesystem::path& home) {
    network::Registry registry = network::parse_registry(network::read_registry(home));
    registry.revoked.add(network::read_group_record(home).value_or(network::GroupRecord()).revoked);
    for (Registration& one : registry.clients) one.is_revoked = registry.revoked.contains(one.fingerprint);
    return registry;
}

// Changes the list under the lock, and saves it. A primary that a member holds back must be able to revoke that one.
void change_registry(emulator::Store& store, const std::function<void(network::Registry&)>& edit,
                     bool revokes = false) {
    const std::optional<network::GroupRecord> group = network::read_group_record(store.home());
    const bool is_held_back = group && group->is_primary && store.is_follower();
    if (!revokes || !is_held_back) store.refuse_if_follower();
    const FolderLock turn(store.home());
    network::Registry registry = current_registry(store.home());
    edit(registry);
    // A revocation reaches the others in any case, and must not keep this list from taking a newer one's place.
    if (!is_held_back) registry.changes.push_back(emulator::random_number());
    network::write_registry(store.home(), registry);
}

Registration& registration_named(network::Registry& registry, const std::string& name) {
    for (Registration& one : registry.clients) {
        if (one.name == name) return one;
    }
    throw std::runtime_error("there is no client " + in_quotes(name) + "; `clhsm client list` shows them");
}

std::string list_of(const std::set<CK_SLOT_ID>& slots) {
    std::string list;
    for (const CK_SLOT_ID slot : slots) append_item(list, ",", std::to_string(slot));
    return list;
}

std::string describe(const Registration& one) {
    return "name=" + in_quotes(one.name) + " kind=" + info_of(one).kind() +
           (one.access == network::Access::crypto_user ? " role=user" : "") + " expires=" + printable(one.expires) +
           " fingerprint=" + printable(one.fingerprint);
}

// It adds the certificate to the list, and returns it as listed.
Registration issue_to(const std::function<void(ByteView)>& deliver, const Credentials& authority, Registration wanted,
                      std::size_t days, network::Registry& registry) {
    Credentials made = network::issue_credentials(authority, wanted, days);
    made.revoked_members = registry.revoked.members;
    deliver(bytes_of(made.text()));
    wanted.fingerprint = network::fingerprint_of(made.certificate);
    wanted.expires = network::last_day_of(made.certificate);
    std::erase_if(registry.clients, [&](const Registration& other) { return other.name == wanted.name; });
    return registry.clients.emplace_back(wanted);
}

Registration issue_own(const std::filesystem::path& home, const Credentials& authority, network::Registry& registry) {
    std::string name;
    for (std::size_t number = registry.clients.size() + 1;
         name.empty() || std::ranges::count(registry.clients, name, &Registration::name) != 0; number++)
        name = "primary-" + std::to_string(number);
    const auto deliver = [&](ByteView text) { write_whole_file(network::member_file(home), text, IfPresent::replace); };
    return issue_to(deliver, authority, {name, {}, {}, {}, true}, member_days, registry);
}

// The first certificate brings the authority about, and this server's own certificate with it.
Credentials open_authority(emulator::Store& store, network::Registry& registry) {
    const std::filesystem::path home = store.home();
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
        const Registration own = issue_own(home, authority, registry);
        network::write_registry(home, registry);
        log_event(store, {}, "certificate-issued", describe(own));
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

bool forget_wrong_pins(const std::filesystem::path& home,
                       const std::function<bool(const network::WrongPins::Key&)>& is_chosen) {
    const FolderLock turn(home);
    network::WrongPins counts = network::WrongPins::read(home);
    const bool has_cleared = counts.clear(is_chosen);
    if (has_cleared) counts.write(home);
    return has_cleared;
}

} // namespace

std::vector<ClientInfo> list_clients(const std::filesystem::path& home) {
    const std::set<std::string> locked = network::WrongPins::read(home).locked_certificates();
    std::vector<ClientInfo> all;
    for (const Registration& one : current_registry(home).clients)
        all.emplace_back(info_of(one)).is_locked = locked.contains(one.fingerprint);
    return all;
}

ClientInfo issue_certificate(emulator::Store& store, const CertificateRequest& request,
                             const std::function<void(ByteView)>& deliver) {
    check_client_name(request.name);
    const std::size_t days = request.days.value_or(request.is_member ? member_days : client_days);
    if (days == 0 || days > most_certificate_days) throw std::runtime_error("a certificate lasts from 1 to 3,650 days");
    const bool is_client = !request.is_member && request.access != network::Access::administrator;
    if (is_client == request.slots.empty() || (request.is_member && request.access != network::Access::any_role))
        throw std::runtime_error("a client needs partitions, and a member or an administrator has all");
    Registration wanted{request.name, {}, {}, request.slots, request.is_member, false, request.access};
    change_registry(store, [&](network::Registry& registry) {
        const Credentials authority = open_authority(store, registry);
        for (const Registration& other : registry.clients) {
            if (other.name == wanted.name && !other.is_revoked)
                throw std::runtime_error(in_quotes(wanted.name) +
                                         " has a certificate; revoke it, or take another name");
        }
        wanted = issue_to(deliver, authority, wanted, days, registry);
        log_event(store, wanted.slots, "certificate-issued", describe(wanted));
    });
    return info_of(wanted);
}

void assign_slots(emulator::Store& store, const std::string& client, const std::set<CK_SLOT_ID>& slots) {
    change_registry(store, [&](network::Registry& registry) {
        Registration& found = registration_named(registry, client);
        if (found.is_revoked) throw std::runtime_error(in_quotes(found.name) + " is revoked");
        if (found.is_member) throw std::runtime_error(in_quotes(found.name) + " is a member");
        if (found.access == network::Access::administrator)
            throw std::runtime_error(in_quotes(found.name) + " is an administrator, who has all partitions");
        std::set<CK_SLOT_ID> concerned = std::exchange(found.slots, slots);
        const std::string detail =
            "name=" + in_quotes(found.name) + " slots=" + list_of(concerned) + "->" + list_of(slots);
        concerned.insert(slots.begin(), slots.end());
        log_event(store, concerned, "client-assigned", detail);
    });
}

Revoked revoke_certificate(emulator::Store& store, const std::string& client) {
    Revoked kind = Revoked::client;
    Registration revoked;
    std::optional<Registration> successor;
    const auto revoke = [&](network::Registry& registry) {
        Registration& found = registration_named(registry, client);
        found.is_revoked = true;
        revoked = found;
        (found.is_member ? registry.revoked.members : registry.revoked.clients).insert(found.fingerprint);
        if (!found.is_member) return;
        const std::string own = read_text_if_present(network::member_file(store.home()), std::size_t{1} << 18);
        kind = network::fingerprint_of(own) == found.fingerprint ? Revoked::own_member : Revoked::other_member;
        if (kind == Revoked::own_member) successor = issue_own(store.home(), open_authority(store, registry), registry);
    };
    change_registry(store, revoke, true);
    log_what_is_done(store, revoked.slots, "certificate-revoked", describe(revoked));
    if (successor) log_what_is_done(store, {}, "certificate-issued", describe(*successor));
    return kind;
}

Bytes recovery_key_of(const std::filesystem::path& home) {
    const std::optional<Bytes> key = parse_hex(current_registry(home).recovery_key);
    if (!key) throw std::runtime_error("clients.json is damaged: its recovery key is not hex");
    return *key;
}

void replace_recovery_key(emulator::Store& store, ByteView public_key_info) {
    const auto shown = [](ByteView key) { return key.empty() ? "none" : to_hex(emulator::digest_of({key})); };
    change_registry(store, [&](network::Registry& registry) {
        const Bytes old = parse_hex(std::exchange(registry.recovery_key, to_hex(public_key_info))).value_or(Bytes());
        log_event(store, {}, "recovery-key-changed", "fingerprint=" + shown(old) + "->" + shown(public_key_info));
    });
}

bool forget_wrong_pins_of(emulator::Store& store, const std::string& client) {
    network::Registry registry = current_registry(store.home());
    const Registration& found = registration_named(registry, client);
    const bool had_any = forget_wrong_pins(
        store.home(), [&](const network::WrongPins::Key& key) { return key.fingerprint == found.fingerprint; });
    if (had_any) log_what_is_done(store, found.slots, "client-unlocked", "name=" + in_quotes(found.name));
    return had_any;
}

void forget_wrong_pins_at(const std::filesystem::path& home, std::string_view serial, CK_USER_TYPE role) {
    forget_wrong_pins(home,
                      [&](const network::WrongPins::Key& key) { return key.serial == serial && key.role == role; });
}

} // namespace clhsm::admin

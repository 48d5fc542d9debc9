#include "cli/commands/client.h"

#include "cli/access/administrator.h"
#include "cli/access/server.h"
#include "cli/output/list_filter.h"
#include "cli/output/listing.h"
#include "support/whole_file.h"

namespace clhsm::cli {
namespace {

std::set<CK_SLOT_ID> assigned_slots(const Administrator& hsm, const AssignOptions& options) {
    if (options.assigned.empty()) return {hsm.partition().slot};
    std::set<CK_SLOT_ID> slots;
    for (const std::string& label : options.assigned) slots.insert(hsm.partition_named(label).slot);
    return slots;
}

} // namespace

ExitStatus client_issue(const IssueOptions& options) {
    const Administrator hsm(options);
    const network::Access access = options.is_administrator          ? network::Access::administrator
                                   : options.role == CKU_CRYPTO_USER ? network::Access::crypto_user
                                                                     : network::Access::any_role;
    admin::CertificateRequest request{options.name, options.is_member, access, {}, {}};
    if (!options.is_member && !options.is_administrator) request.slots = assigned_slots(hsm, options);
    if (options.days != 0) request.days = options.days;
    const std::string file = options.file.empty() ? options.name + ".pem" : options.file;
    if (std::filesystem::exists(std::filesystem::symlink_status(file)) && hsm.is_remote()) refuse_existing(file);
    hsm.approve();
    const admin::ClientInfo made =
        hsm->issue(request, [&](ByteView text) { write_whole_file(file, text, IfPresent::refuse); });
    print("Wrote the key and certificate of " + in_quotes(made.name) + " to " + in_quotes(file) +
          ". They are good until " + made.expires + ".\n");
    for (const admin::PartitionInfo& partition : hsm.partitions()) {
        if (access == network::Access::crypto_user && made.slots.contains(partition.slot) &&
            !partition.roles.contains(CKU_CRYPTO_USER))
            print("Partition " + in_quotes(partition.label) +
                  " has no crypto user yet; run `clhsm pin set --role user`.\n");
    }
    return all_good;
}

ExitStatus client_assign(const AssignOptions& options) {
    const Administrator hsm(options);
    hsm->assign(options.name, assigned_slots(hsm, options));
    print("Assigned " + in_quotes(options.name) + " to those partitions, and no others.\n");
    return all_good;
}

ExitStatus client_revoke(const ClientOptions& options) {
    const admin::Revoked kind = Administrator(options)->revoke(options.name);
    print("Revoked the certificate of " + in_quotes(options.name) + ".\n");
    if (kind == admin::Revoked::own_member) print("It was this server's own, so member.pem is new. Restart clhsmd.\n");
    if (kind != admin::Revoked::client)
        print("If that member's authority.pem was taken too, the group needs a new authority.\n");
    return all_good;
}

ExitStatus client_unlock(const ClientOptions& options) {
    const bool had_any = Administrator(options)->unlock_client(options.name);
    print(had_any ? "Unlocked " + in_quotes(options.name) + ".\n" : in_quotes(options.name) + " has no wrong PINs.\n");
    return all_good;
}

ExitStatus client_list(const ClientListOptions& options) {
    const Administrator hsm(options);
    const std::vector<admin::PartitionInfo> partitions = hsm.partitions();
    std::vector<std::vector<Cell>> rows;
    for (const admin::ClientInfo& one : hsm->clients()) {
        std::string labels;
        for (const admin::PartitionInfo& partition : partitions) {
            if (one.slots.contains(partition.slot) || one.access == network::Access::administrator)
                append_item(labels, ", ", partition.label);
        }
        const char* state = one.is_revoked ? "revoked" : one.is_locked ? "locked out" : "issued";
        rows.push_back({one.name, one.kind(), state, one.expires, labels,
                        one.is_member                                ? ""
                        : one.access == network::Access::crypto_user ? "user"
                                                                     : "any",
                        one.fingerprint});
    }
    print_listing({"name", "kind", "state", "expires", "partitions", "role", "fingerprint"}, rows, options.json);
    return all_good;
}

ExitStatus member_promote(const PromoteOptions& options) {
    emulator::ClientSettings settings = client_settings();
    if (!options.address.empty()) settings.servers = {options.address};
    if (is_for_administrator(settings)) {
        settings.primary.clear();
        settings.needs_one_server = true;
    } else if (!options.address.empty()) {
        throw std::runtime_error("naming a member needs TCP and a certificate from `clhsm client issue --admin`");
    }
    const Administrator hsm(options, settings);
    const admin::Promotion promotion = hsm->promote();
    print((hsm.is_remote() ? in_quotes(hsm->location()) : "This member") + " is now the primary, by promotion " +
          std::to_string(promotion.number) + ".\n");
    for (const std::string& name : promotion.unaware)
        print("Member " + in_quotes(name) + " has not heard of it. If it may still be serving, stop it.\n");
    return all_good;
}

} // namespace clhsm::cli

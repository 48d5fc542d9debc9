#include "cli/commands/partition.h"
#include "cli/access/administrator.h"
#include "cli/output/list_filter.h"
#include "cli/output/listing.h"
#include "emulator/replication/mirror.h"
#include "support/text.h"

namespace clhsm::cli {
namespace {

using admin::PartitionInfo;

std::string state_of(const PartitionInfo& partition, CK_USER_TYPE role) {
    if (partition.is_damaged) return "damaged";
    if (!partition.roles.contains(role)) return "no PIN";
    const admin::RoleState& state = partition.roles.at(role);
    if (state.is_locked) return "locked out";
    if (state.wrong_pins != 0)
        return "tries left: " + std::to_string(partition.policy.login_attempts - state.wrong_pins);
    return state.has_old_pin ? "ready, with two PINs" : "ready";
}

void describe(const PartitionInfo& partition, std::vector<std::string>& headings, std::vector<Cell>& row) {
    const emulator::Policy& policy = partition.policy;
    headings = {"slot", "label", "serial", "strict", "pace", "attempts"};
    row = {partition.slot,
           partition.label,
           partition.serial,
           policy.keys == emulator::KeyPolicy::strict ? "on" : "off",
           policy.pace == emulator::Pace::off ? "off" : "luna-5g",
           policy.login_attempts};
    for (const emulator::RoleName& role : emulator::all_roles) {
        if (role.type == CKU_LIMITED_CRYPTO_OFFICER) { // new columns go last, for scripts that count them
            headings.emplace_back("open");
            row.emplace_back(policy.keys == emulator::KeyPolicy::open ? "on" : "off");
        }
        headings.emplace_back(role.word);
        row.emplace_back(state_of(partition, role.type));
    }
}

constexpr auto counted_uses = std::to_array<std::pair<CK_FLAGS, const char*>>({
    {CKF_ENCRYPT, "encryptions"},
    {CKF_DECRYPT, "decryptions"},
    {CKF_DIGEST, "digests"},
    {CKF_SIGN | CKF_SIGN_RECOVER, "signatures"},
    {CKF_VERIFY | CKF_VERIFY_RECOVER, "verifications"},
    {CKF_GENERATE | CKF_GENERATE_KEY_PAIR, "generations"},
    {CKF_DERIVE, "derivations"},
    {CKF_ENCAPSULATE, "encapsulations"},
    {CKF_DECAPSULATE, "decapsulations"},
    {CKF_WRAP, "wraps"},
    {CKF_UNWRAP, "unwraps"},
});

} // namespace

ExitStatus partition_list(const PartitionListOptions& options) {
    std::vector<std::string> headings;
    std::vector<Cell> unused;
    describe({}, headings, unused);
    std::vector<std::vector<Cell>> rows;
    for (const PartitionInfo& partition : Administrator(options).partitions())
        describe(partition, headings, rows.emplace_back());
    print_listing(headings, rows, options.json);
    return all_good;
}

ExitStatus partition_show(const PartitionListOptions& options) {
    const PartitionInfo partition = Administrator(options).partition();
    std::vector<std::string> headings;
    std::vector<Cell> row;
    describe(partition, headings, row);
    headings.emplace_back("audit_entries");
    row.emplace_back(partition.audit_entries);
    for (const auto& [flags, name] : counted_uses) {
        std::size_t total = 0;
        for (const auto& [use, count] : partition.counts) total += (use & flags) != 0 ? count : 0;
        headings.emplace_back(name);
        row.emplace_back(total);
    }
    print_record(headings, row, options.json);
    return all_good;
}

ExitStatus partition_rename(const PartitionRenameOptions& options) {
    admin::check_partition_label(options.new_label);
    const Administrator hsm(options);
    const PartitionInfo partition = hsm.partition();
    hsm.log_in(partition, CKU_SO)->rename_partition(options.new_label);
    print("Renamed partition " + in_quotes(partition.label) + " to " + in_quotes(options.new_label) + ".\n");
    return all_good;
}

ExitStatus partition_policy(const PolicyOptions& options) {
    const Administrator hsm(options);
    const PartitionInfo partition = hsm.partition();
    if (options.strict == "on" && options.open == "on")
        throw std::runtime_error("a partition cannot be both strict and open");
    admin::PolicyChange change;
    if (!options.strict.empty()) change.is_strict = options.strict == "on";
    if (!options.open.empty()) change.is_open = options.open == "on";
    if (!options.pace.empty()) change.pace = options.pace == "off" ? emulator::Pace::off : emulator::Pace::luna_5g;
    if (options.attempts != 0) change.login_attempts = options.attempts;
    hsm.approve();
    const emulator::Policy now =
        change == admin::PolicyChange() ? partition.policy : hsm.log_in(partition, CKU_SO)->change_policy(change);
    print(describe_policy(now) + "\n");
    if (now.pace != emulator::Pace::off)
        print(
            "SUCIs are held to the rates that Thales publishes. That is an imitation, and no measurement of a Luna.\n");
    return all_good;
}

ExitStatus partition_delete(const PartitionDeleteOptions& options) {
    const Administrator hsm(options);
    const PartitionInfo partition = hsm.partition_even_if_damaged();
    if (!options.yes)
        throw std::runtime_error("this would destroy every key in partition " + in_quotes(partition.label) +
                                 "; give --yes to do it");
    if (partition.is_damaged || partition.is_locked(CKU_SO)) {
        hsm->delete_unusable_partition(partition);
    } else {
        hsm.log_in(partition, CKU_SO)->delete_partition();
    }
    print("Deleted partition " + in_quotes(partition.label) + ".\n");
    return all_good;
}

ExitStatus partition_clone(const CloneOptions& options) {
    const Administrator hsm(options);
    const PartitionInfo partition = hsm.partition();
    if (std::error_code absent; !hsm.is_remote() && std::filesystem::equivalent(hsm->location(), options.home, absent))
        throw std::runtime_error("--to names this home itself");
    hsm.approve();
    const admin::PartitionCopy copy = hsm->copy(partition);
    emulator::Store other(options.home);
    const bool has_changed = clone_partition(other, emulator::read_saved_partitions(copy.contents).at(0), copy.member);
    if (has_changed) hsm->log_departure(partition, "partition-cloned", options.home);
    print((has_changed ? "Cloned partition " : "Nothing is new in partition ") + in_quotes(partition.label) +
          (has_changed ? " to " : " for ") + in_quotes(options.home) + ".\n");
    return all_good;
}

} // namespace clhsm::cli

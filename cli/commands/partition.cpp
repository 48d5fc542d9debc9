#include "cli/access/connection.h"
#include "cli/access/home.h"
#include "cli/output/list_filter.h"
#include "cli/output/listing.h"
#include "support/text.h"

namespace clhsm::cli {
namespace {

std::string state_of(const emulator::PartitionRecord& record, CK_USER_TYPE role) {
    if (record.is_damaged) return "damaged";
    if (!record.roles.contains(role)) return "no PIN";
    if (record.is_locked(role)) return "locked out";
    const std::uint64_t failures = record.roles.at(role).failures;
    const char* ready = record.roles.at(role).old_credential ? "ready, with two PINs" : "ready";
    return failures == 0 ? ready : "tries left: " + std::to_string(record.policy.login_attempts - failures);
}

void describe(const StoredPartition& partition, std::vector<std::string>& headings, std::vector<Cell>& row) {
    const emulator::PartitionRecord& record = partition.record;
    headings = {"slot", "label", "serial", "strict", "pace", "attempts"};
    row = {partition.slot,
           partition.label(),
           std::string(text_of(record.serial)),
           record.policy.keys == emulator::KeyPolicy::strict ? "on" : "off",
           record.policy.pace == emulator::Pace::off ? "off" : "luna-5g",
           record.policy.login_attempts};
    for (const emulator::RoleName& role : emulator::all_roles) {
        headings.emplace_back(role.word);
        row.emplace_back(state_of(record, role.type));
    }
    headings.emplace_back("open");
    row.emplace_back(record.policy.keys == emulator::KeyPolicy::open ? "on" : "off");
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

ExitStatus partition_list(const Options& options) {
    std::vector<std::string> headings;
    std::vector<Cell> unused;
    describe({}, headings, unused);
    std::vector<std::vector<Cell>> rows;
    for (const StoredPartition& partition : Home(options).partitions())
        describe(partition, headings, rows.emplace_back());
    print_listing(headings, rows, options.json);
    return all_good;
}

ExitStatus partition_show(const Options& options) {
    const StoredPartition partition = Home(options).partition();
    std::vector<std::string> headings;
    std::vector<Cell> row;
    describe(partition, headings, row);
    headings.emplace_back("audit_entries");
    row.emplace_back(partition.record.audit_end.count);
    for (const auto& [flags, name] : counted_uses) {
        std::size_t total = 0;
        for (const auto& [use, count] : partition.record.counts) total += (use & flags) != 0 ? count : 0;
        headings.emplace_back(name);
        row.emplace_back(total);
    }
    print_record(headings, row, options.json);
    return all_good;
}

ExitStatus partition_rename(const Options& options) {
    check_partition_label(options.new_label);
    Home home(options);
    const StoredPartition partition = home.partition();
    const emulator::Login login = home.login(partition, CKU_SO);
    const AdministrationLock lock;
    for (const StoredPartition& other : home.partitions()) {
        if (other.slot != partition.slot && other.label() == options.new_label)
            throw std::runtime_error("partition " + in_quotes(options.new_label) + " exists already");
    }
    rename_partition(home.store(), login, bytes_of(options.new_label));
    print("Renamed partition " + in_quotes(partition.label()) + " to " + in_quotes(options.new_label) + ".\n");
    return all_good;
}

ExitStatus partition_policy(const Options& options) {
    Home home(options);
    const StoredPartition partition = home.partition();
    emulator::Policy now = partition.record.policy;
    if (options.strict == "on" && options.open == "on")
        throw std::runtime_error("a partition cannot be both strict and open");
    if (!options.strict.empty() || !options.open.empty() || !options.pace.empty() || options.attempts != 0) {
        change_policy(home.store(), home.login(partition, CKU_SO), [&](emulator::Policy& policy) {
            for (const auto& [word, keys] :
                 {std::pair(options.strict, emulator::KeyPolicy::strict), {options.open, emulator::KeyPolicy::open}}) {
                if (word == "on") policy.keys = keys;
                if (word == "off" && policy.keys == keys) policy.keys = emulator::KeyPolicy::usual;
            }
            if (!options.pace.empty())
                policy.pace = options.pace == "off" ? emulator::Pace::off : emulator::Pace::luna_5g;
            if (options.attempts != 0) policy.login_attempts = options.attempts;
            now = policy;
        });
    }
    print(describe_policy(now) + "\n");
    if (now.pace != emulator::Pace::off)
        print(
            "SUCIs are held to the rates that Thales publishes. That is an imitation, and no measurement of a Luna.\n");
    return all_good;
}

ExitStatus partition_delete(const Options& options) {
    Home home(options);
    const StoredPartition partition = home.partition_even_if_damaged();
    if (!options.yes)
        throw std::runtime_error("this would destroy every key in partition " + in_quotes(partition.label()) +
                                 "; give --yes to do it");
    if (partition.record.is_damaged) {
        delete_damaged_partition(home.store(), partition.slot);
    } else if (partition.record.is_locked(CKU_SO)) {
        delete_partition(home.store(), {partition.slot, partition.record.serial});
    } else {
        delete_partition(home.store(), home.login(partition, CKU_SO));
    }
    print("Deleted partition " + in_quotes(partition.label()) + ".\n");
    return all_good;
}

} // namespace clhsm::cli

#include "cli/access/home.h"
#include "cli/input/pin.h"
#include "cli/output/list_filter.h"
#include "cli/output/listing.h"
#include "emulator/audit/log.h"
#include "support/text.h"
#include "support/utc.h"

namespace clhsm::cli {
namespace {

// The role that was asked for, else the first whose PIN is at hand, else one to prompt for.
emulator::Role reader_of(const StoredPartition& partition, const Options& options) {
    if (options.role) return options.role;
    const auto can_log_in = [&](CK_USER_TYPE role) {
        return partition.record.roles.contains(role) && !partition.record.is_locked(role);
    };
    const std::array<CK_USER_TYPE, 3> readers{CKU_AUDIT, CKU_SO, CKU_CRYPTO_OFFICER};
    for (const CK_USER_TYPE role : readers) {
        if (can_log_in(role) && is_pin_given(role, options)) return role;
    }
    for (const CK_USER_TYPE role : readers) {
        if (can_log_in(role) && can_prompt()) return role;
    }
    return std::nullopt;
}

// A partition's log, as it is at one moment.
class Log {
public:
    explicit Log(const Options& options) : home_(options), partition_(home_.partition_or_deleted()) {
        if (const emulator::Role role = reader_of(partition_, options)) key_ = home_.login(partition_, *role).audit_key;
        transaction_ = std::make_unique<emulator::Store::Transaction>(home_.store(), emulator::Store::Access::read);
        partition_.record = transaction_->partition(partition_.slot).value_or(partition_.record);
    }

    const StoredPartition& partition() const { return partition_; }
    bool has_key() const { return !key_.empty(); }
    std::string fault() { return find_log_fault(*transaction_, partition_.slot, partition_.record, key_); }

    std::vector<std::vector<Cell>> rows() {
        std::vector<std::vector<Cell>> all;
        transaction_->each_entry_after(partition_.slot, 0, [&](const emulator::AuditEntry& entry) {
            all.push_back({entry.sequence, utc_seconds(static_cast<std::time_t>(entry.time)) + "Z", entry.role,
                           entry.event, read_detail(entry, key_)});
        });
        return all;
    }

private:
    Home home_;
    StoredPartition partition_;
    Secret key_;
    std::unique_ptr<emulator::Store::Transaction> transaction_;
};

} // namespace

// Each of these lets go of the store before it prints, since a pager could keep it waiting.

ExitStatus audit_show(const Options& options) {
    const std::vector<std::vector<Cell>> rows = Log(options).rows();
    print_listing({"entry", "time", "role", "event", "detail"}, rows, options.json);
    return all_good;
}

ExitStatus audit_verify(const Options& options) {
    std::string report;
    std::string fault;
    {
        Log log(options);
        const emulator::PartitionRecord& record = log.partition().record;
        fault = log.fault();
        report = "The audit log of partition " + in_quotes(log.partition().label());
        if (fault.empty()) {
            const std::uint64_t unsigned_entries = record.audit_end.count - record.audit_signed.count;
            report += " is whole: " + std::to_string(record.audit_end.count) + " entries, ending in hash " +
                      to_hex(record.audit_end.hash) + ".\n";
            if (!log.has_key()) {
                report += "Its signature was not checked, as that needs a role's PIN.\n";
            } else if (unsigned_entries > 0) {
                report += "The last " + std::to_string(unsigned_entries) +
                          " were written with no one logged in, and are not signed yet.\n";
            }
        } else {
            report += " is broken: " + fault + ".\n";
        }
    }
    print(report);
    return fault.empty() ? all_good : some_refused;
}

} // namespace clhsm::cli

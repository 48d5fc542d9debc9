#include "cli/commands/audit.h"

#include "cli/access/administrator.h"
#include "cli/input/pin.h"
#include "cli/output/list_filter.h"
#include "cli/output/listing.h"
#include "support/text.h"
#include "support/utc.h"

namespace clhsm::cli {
namespace {

// The role that was asked for, else the first whose PIN is at hand, else one to prompt for.
emulator::Role reader_of(const admin::PartitionInfo& partition, const LoginOptions& options) {
    if (options.role) return options.role;
    const auto can_log_in = [&](CK_USER_TYPE role) {
        return partition.roles.contains(role) && !partition.is_locked(role);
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

struct OpenLog {
    explicit OpenLog(const LoginOptions& options) : hsm(options), reader(reader_of(partition, options)) {}

    Administrator hsm;
    admin::PartitionInfo partition = hsm.partition_or_deleted();
    emulator::Role reader;
    std::unique_ptr<admin::AuditLog> log =
        reader ? hsm.log_in(partition, *reader)->audit_log() : hsm->audit_log(partition);
};

} // namespace

ExitStatus audit_show(const AuditShowOptions& options) {
    std::vector<std::vector<Cell>> rows;
    for (const admin::LogEntry& entry : OpenLog(options).log->entries()) {
        rows.push_back({entry.sequence, utc_seconds(static_cast<std::time_t>(entry.time)) + "Z", entry.role,
                        entry.event, entry.detail});
    }
    print_listing({"entry", "time", "role", "event", "detail"}, rows, options.json);
    return all_good;
}

ExitStatus audit_verify(const LoginOptions& options) {
    const OpenLog open(options);
    const admin::LogVerdict log = open.log->verify();
    const std::string subject = "The audit log of partition " + in_quotes(open.partition.label);
    if (!log.fault.empty()) {
        print(subject + " is broken: " + log.fault + ".\n");
        return some_refused;
    }
    print(subject + " is whole: " + std::to_string(log.end.count) + " entries, ending in hash " + to_hex(log.end.hash) +
          ".\n");
    if (!open.reader) {
        print("Its signature was not checked, as that needs a role's PIN.\n");
    } else if (log.unsigned_entries > 0) {
        print("The last " + std::to_string(log.unsigned_entries) +
              " were written with no one logged in, and are not signed yet.\n");
    }
    return all_good;
}

} // namespace clhsm::cli

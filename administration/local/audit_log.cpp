#include "administration/local/audit_log.h"

#include "emulator/audit/log.h"

namespace clhsm::admin {
namespace {

using emulator::Store;

class LocalAuditLog final : public AuditLog {
public:
    LocalAuditLog(Store& store, emulator::Login reader) : store_(store), reader_(std::move(reader)) {}

    std::vector<LogEntry> entries() override {
        std::vector<LogEntry> all;
        Store::Transaction(store_, Store::Access::scan)
            .each_entry_after(reader_.slot, 0, [&](const emulator::AuditEntry& entry) {
                all.push_back(
                    {entry.sequence, entry.time, entry.role, entry.event, read_detail(entry, reader_.audit_key)});
            });
        return all;
    }

    LogVerdict verify() override {
        Store::Transaction transaction(store_, Store::Access::scan);
        const emulator::PartitionRecord record =
            transaction.partition(reader_.slot).value_or(emulator::PartitionRecord());
        return {find_log_fault(transaction, reader_.slot, record, reader_.audit_key), record.audit_end,
                record.audit_end.count - record.audit_signed.count};
    }

private:
    Store& store_;
    emulator::Login reader_;
};

} // namespace

std::unique_ptr<AuditLog> local_audit_log(Store& store, emulator::Login reader) {
    return std::make_unique<LocalAuditLog>(store, std::move(reader));
}

} // namespace clhsm::admin

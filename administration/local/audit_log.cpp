#include "administration/local/audit_log.h"

#include "administration/local/server_files.h"
#include "emulator/audit/log.h"

namespace clhsm::admin {
namespace {

using emulator::AuditEntry;
using emulator::Store;

class LocalAuditLog final : public AuditLog {
public:
    LocalAuditLog(Store& store, emulator::Login reader) : store_(store), reader_(std::move(reader)) {}

    std::vector<emulator::AuditChain> chains() override {
        const auto record = Store::Transaction(store_, Store::Access::read).partition(reader_.slot);
        return named(record.value_or(emulator::PartitionRecord()).chains);
    }

    std::vector<AuditEntry> entries(std::size_t chain, std::uint64_t after, std::uint64_t until) override {
        std::vector<AuditEntry> found;
        emulator::require(chain < emulator::most_audit_chains && until - after <= longest_piece, CKR_ARGUMENTS_BAD,
                          "that is no piece of the audit log");
        Store::Transaction(store_, Store::Access::scan)
            .each_entry({reader_.slot, chain}, after, until, [&](const AuditEntry& entry) { found.push_back(entry); });
        return found;
    }

    std::vector<std::string> open_details(const std::vector<Bytes>& sealed) override {
        return emulator::open_details(reader_.audit_key, sealed);
    }

    emulator::LogVerdict verify() override {
        const emulator::LogVerdict verdict = verify_log(store_, reader_);
        return {verdict.fault, named(verdict.chains)};
    }

    void prune(const std::vector<emulator::AuditPosition>& starts, const std::string& note) override {
        prune_log(store_, reader_, starts, note);
    }

private:
    std::vector<emulator::AuditChain> named(std::vector<emulator::AuditChain> chains) const {
        for (emulator::AuditChain& chain : chains) {
            if (chain.member.empty()) chain.member = member_name_of(store_.home());
        }
        return chains;
    }

    Store& store_;
    emulator::Login reader_;
};

} // namespace

std::unique_ptr<AuditLog> local_audit_log(Store& store, emulator::Login reader) {
    return std::make_unique<LocalAuditLog>(store, std::move(reader));
}

void log_event(Store& store, const std::set<CK_SLOT_ID>& slots, std::string_view event, const std::string& detail) {
    const auto partitions = Store::Transaction(store, Store::Access::read).partitions();
    for (const auto& [slot, record] : partitions) {
        if (record.is_deleted || record.is_damaged || !(slots.empty() || slots.contains(slot))) continue;
        emulator::Change change(store, {slot, record.serial});
        change.log(event, detail);
        change.commit();
    }
}

void log_what_is_done(Store& store, const std::set<CK_SLOT_ID>& slots, std::string_view event,
                      const std::string& detail) try {
    log_event(store, slots, event, detail);
} catch (const emulator::Error& error) {
    throw std::runtime_error(std::string("it has been done, but could not be logged: ") + error.what());
}

} // namespace clhsm::admin

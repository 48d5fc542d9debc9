#include "emulator/mirror.h"

#include "emulator/audit/log.h"
#include "emulator/store/replica.h"
#include "support/text.h"

#include <set>

namespace clhsm::emulator {
namespace {

constexpr std::string_view mirrored_event = "partition-synchronised";

// The states that a log says its partition has been in, in order. Each is named by the entry that brought it about.
std::vector<std::string> states_in(const std::vector<AuditEntry>& log) {
    constexpr auto members_own = std::to_array<std::string_view>(
        {"login-failed", "locked-out", "login-recovered", "unlocked", "key-wrapped", "backed-up", "partition-cloned",
         "partition-restored", "key-bound", broken_log_event, strengthened_event});
    std::vector<std::string> states;
    for (const AuditEntry& entry : log) {
        if (std::find(members_own.begin(), members_own.end(), entry.event) == members_own.end())
            states.push_back(entry.event == mirrored_event ? entry.detail : to_hex(entry.hash));
    }
    return states;
}

// An erased partition has a new audit key, which has signed only the source's log. The member's entries follow that.
void take_log(Store::Transaction& transaction, const SavedPartition& source, std::vector<AuditEntry> own,
              PartitionRecord& record) {
    std::set<Bytes> hashes;
    for (const AuditEntry& entry : source.log) {
        transaction.put_entry(source.slot, entry);
        hashes.insert(entry.hash);
    }
    for (AuditEntry& entry : own) {
        if (!hashes.contains(entry.hash)) append_entry(transaction, source.slot, record, entry);
    }
}

void take_objects(Store::Transaction& transaction, const SavedPartition& source, PartitionRecord& record) {
    std::map<std::uint64_t, Bytes> present;
    transaction.each_object(source.slot,
                            [&](const ObjectRecord& object) { present[object.id] = to_bytes(object.checksum); });
    for (ObjectRecord object : source.objects) {
        const auto found = present.extract(object.id);
        object.generation = record.generation;
        if (!found || !same_bytes(found.mapped(), object.checksum)) transaction.put_object(source.slot, object);
    }
    for (const auto& entry : present) transaction.remove_object(source.slot, entry.first);
}

} // namespace

bool mirror_partition(Store& store, const SavedPartition& source) {
    Store::Transaction transaction(store, Store::Access::write);
    const std::optional<PartitionRecord> present = transaction.partition(source.slot);
    if (present && present->shared_state() == source.record.shared_state()) return false;

    std::vector<AuditEntry> own_log;
    transaction.each_entry_after(source.slot, 0, [&](const AuditEntry& entry) { own_log.push_back(entry); });
    const std::vector<std::string> own = states_in(own_log);
    const std::vector<std::string> history = states_in(source.log);
    if (history.empty() || (present && (own.empty() || std::count(history.begin(), history.end(), own.back()) == 0))) {
        throw std::runtime_error("slot " + std::to_string(source.slot) +
                                 " holds another partition there, or changes that the source has never had, and is "
                                 "left as it is");
    }

    const PartitionRecord before = present.value_or(PartitionRecord());
    PartitionRecord record = source.record;
    record.generation = before.generation + 1;
    record.counts = before.counts;
    for (auto& [type, role] : record.roles) {
        const auto kept = before.roles.find(type);
        if (kept != before.roles.end() && kept->second.credential == role.credential)
            role.failures = kept->second.failures;
    }
    if (before.serial == record.serial) {
        record.audit_end = before.audit_end;
        record.audit_signed = before.audit_signed;
        record.audit_signature = before.audit_signature;
    } else {
        take_log(transaction, source, std::move(own_log), record);
    }
    take_objects(transaction, source, record);

    append_event(transaction, source.slot, record, mirrored_event, history.back());
    transaction.put_partition(source.slot, record);
    Replica(Login{source.slot, record.serial}).catch_up(transaction, record);
    transaction.commit();
    return true;
}

} // namespace clhsm::emulator

#include "emulator/replication/mirror.h"

#include "emulator/audit/log.h"
#include "emulator/replication/history.h"
#include "emulator/store/replica.h"
#include "support/text.h"

#include <set>

namespace clhsm::emulator {
namespace {

std::vector<std::string> states_in(const std::vector<AuditEntry>& log) {
    std::vector<std::string> states;
    for (const AuditEntry& entry : log) {
        if (std::string name = state_named_by(entry); !name.empty()) states.push_back(std::move(name));
    }
    return states;
}

std::vector<AuditEntry> entries_after(Store::Transaction& transaction, CK_SLOT_ID slot, std::uint64_t sequence) {
    std::vector<AuditEntry> log;
    transaction.each_entry_after(slot, sequence, [&](const AuditEntry& entry) { log.push_back(entry); });
    return log;
}

// Whether the log knows the last of these states.
bool has_been_in(const std::vector<AuditEntry>& log, const std::vector<std::string>& states) {
    return !states.empty() && std::any_of(log.rbegin(), log.rend(), [&](const AuditEntry& entry) {
        return (entry.event == mirrored_event ? entry.detail : to_hex(entry.hash)) == states.back();
    });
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
    const std::vector<std::string> history = states_in(source.log);
    const bool is_same = present && present->shared_state() == source.record.shared_state();
    // Most partitions have not changed, and the end of the log shows that.
    const std::uint64_t end = present ? present->audit_end.count : 0;
    constexpr std::uint64_t tail = 64;
    if (is_same && has_been_in(entries_after(transaction, source.slot, end - std::min(end, tail)), history))
        return false;
    std::vector<AuditEntry> own_log = entries_after(transaction, source.slot, 0);
    if (is_same && has_been_in(own_log, history)) return false;
    const std::vector<std::string> own = states_in(own_log);
    if (history.empty() || (present && !is_same && !has_been_in(source.log, own))) {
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
        // Once it is promoted, it must know the states that it has skipped, since another member may hold one.
        std::set<std::string> known(own.begin(), own.end());
        known.insert(history.back());
        for (const std::string& state : history) {
            if (known.insert(state).second) append_event(transaction, source.slot, record, mirrored_event, state);
        }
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

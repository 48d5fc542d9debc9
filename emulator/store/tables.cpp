// What a transaction reads and writes.
#include "emulator/store/earlier_formats.h"
#include "emulator/store/store.h"
#include "support/text.h"

namespace clhsm::emulator {
namespace {

// In the audit table, a chain's number stands above the slot's.
constexpr std::uint64_t chain_step = std::uint64_t{1} << 32;

std::uint64_t key_of(ChainId chain) { return chain.slot + chain.number * chain_step; }

Digest partition_checksum(CK_SLOT_ID slot, ByteView record) {
    return digest_of({bytes_of("clhsm partition"), bytes_of_value(slot), record});
}

std::function<void(const Database::Row&)> as_objects(const Store::Transaction::ObjectVisitor& visit) {
    return [&](const Database::Row& row) {
        visit({row.number(0), row.number(1), row.bytes(2), row.bytes(3), row.bytes(4)});
    };
}

std::function<void(const Database::Row&)> as_entries(const Store::Transaction::EntryVisitor& visit) {
    return [&](const Database::Row& row) {
        visit({row.number(0), row.number(1), row.text(2), row.text(3), row.text(4), to_bytes(row.bytes(5)),
               to_bytes(row.bytes(6))});
    };
}

PartitionRecord damaged_record(CK_SLOT_ID slot, std::string_view label) {
    PartitionRecord record;
    const bool is_label = !label.empty() && label.size() <= sizeof CK_TOKEN_INFO::label && is_printable_utf8(label);
    record.label = to_bytes(bytes_of(is_label ? std::string(label) : "damaged-" + std::to_string(slot)));
    record.is_damaged = true;
    return record;
}

PartitionRecord read_partition(const Database::Row& row) {
    FieldReader fields(row.bytes(1));
    PartitionRecord record = PartitionRecord::read(fields);
    if (!fields.was_whole()) record.read_rest(fields);
    const bool is_whole =
        fields.was_whole() && same_bytes(row.bytes(2), partition_checksum(row.number(0), row.bytes(1)));
    return is_whole ? record : damaged_record(row.number(0), text_of(record.label));
}

} // namespace

std::map<CK_SLOT_ID, PartitionRecord> Store::Transaction::partitions() {
    std::map<CK_SLOT_ID, PartitionRecord> found;
    if (database_ == nullptr) return found;
    database_->run("SELECT slot, record, checksum FROM partitions", {},
                   [&](const Database::Row& row) { found.emplace(row.number(0), read_partition(row)); });

    // Every partition has a log, so a log without one shows that its row was removed.
    for (std::optional<CK_SLOT_ID> from = 0; from;) {
        const CK_SLOT_ID least = std::exchange(from, std::nullopt).value_or(0);
        database_->run("SELECT slot FROM audit WHERE slot >= ? AND slot < ? ORDER BY slot LIMIT 1", {least, chain_step},
                       [&](const Database::Row& row) {
                           const CK_SLOT_ID slot = row.number(0);
                           if (slot < least) database_->throw_damaged("the audit log is out of order");
                           if (!found.contains(slot)) found.emplace(slot, damaged_record(slot, {}));
                           from = slot + 1;
                       });
    }
    return found;
}

std::optional<PartitionRecord> Store::Transaction::partition_as_found(CK_SLOT_ID slot) {
    std::optional<PartitionRecord> found;
    if (database_ == nullptr) return found;
    database_->run("SELECT slot, record, checksum FROM partitions WHERE slot = ?", {slot},
                   [&](const Database::Row& row) { found = read_partition(row); });
    if (!found && slot < chain_step && database_->number("SELECT 1 FROM audit WHERE slot = ? LIMIT 1", {slot}) == 1)
        return damaged_record(slot, {});
    return found;
}

std::optional<PartitionRecord> Store::Transaction::partition(CK_SLOT_ID slot) {
    std::optional<PartitionRecord> found = partition_as_found(slot);
    if (found && found->is_damaged)
        throw_damaged("the record of slot " + std::to_string(slot) + " has been changed or removed");
    return found;
}

void Store::Transaction::put_partition(CK_SLOT_ID slot, const PartitionRecord& record) {
    FieldWriter fields;
    record.write(fields);
    database_->run("REPLACE INTO partitions VALUES (?, ?, ?)",
                   {slot, fields.result(), partition_checksum(slot, fields.result())});
}

void Store::Transaction::each_object(CK_SLOT_ID slot, const ObjectVisitor& visit) {
    database_->run("SELECT id, generation, clear, sealed, checksum FROM objects WHERE slot = ? ORDER BY id", {slot},
                   as_objects(visit));
}

void Store::Transaction::each_object_after(CK_SLOT_ID slot, std::uint64_t generation, const ObjectVisitor& visit) {
    database_->run(
        "SELECT id, generation, clear, sealed, checksum FROM objects INDEXED BY changes "
        "WHERE slot = ? AND generation > ?",
        {slot, generation}, as_objects(visit));
}

void Store::Transaction::visit_object(CK_SLOT_ID slot, std::uint64_t id, const ObjectVisitor& visit) {
    database_->run("SELECT id, generation, clear, sealed, checksum FROM objects WHERE slot = ? AND id = ?", {slot, id},
                   as_objects(visit));
}

std::uint64_t Store::Transaction::count_objects(CK_SLOT_ID slot) {
    return database_->number("SELECT count(*) FROM objects INDEXED BY changes WHERE slot = ?", {slot});
}

void Store::Transaction::put_object(CK_SLOT_ID slot, const ObjectRecord& record) {
    database_->run("REPLACE INTO objects VALUES (?, ?, ?, ?, ?, ?)",
                   {slot, record.id, record.generation, record.clear, record.sealed, record.checksum});
}

void Store::Transaction::remove_object(CK_SLOT_ID slot, std::uint64_t id) {
    database_->run("DELETE FROM objects WHERE slot = ? AND id = ?", {slot, id});
    database_->run("DELETE FROM uses WHERE slot = ? AND object = ?", {slot, id});
}

void Store::Transaction::remove_objects(CK_SLOT_ID slot) {
    database_->run("DELETE FROM objects WHERE slot = ?", {slot});
    database_->run("DELETE FROM uses WHERE slot = ?", {slot});
}

void Store::Transaction::each_entry(ChainId chain, std::uint64_t after, std::uint64_t until,
                                    const EntryVisitor& visit) {
    database_->run(
        "SELECT sequence, time, role, event, detail, sealed_detail, hash FROM audit "
        "WHERE slot = ? AND sequence > ? AND sequence <= ? ORDER BY sequence",
        {key_of(chain), after, until}, as_entries(visit));
}

void Store::Transaction::each_event(CK_SLOT_ID slot, std::string_view event, const EntryVisitor& visit) {
    const std::size_t chains = partition_as_found(slot).value_or(PartitionRecord()).chains.size();
    for (std::size_t number = 0; number < chains; number++) {
        database_->run(is_earlier_format_
                           ? "SELECT sequence, time, role, event, detail, sealed_detail, hash FROM audit "
                             "WHERE slot = ? AND event = ? ORDER BY sequence"
                           : "SELECT sequence, time, role, event, detail, sealed_detail, hash FROM audit "
                             "INDEXED BY events WHERE slot = ? AND event = ? ORDER BY sequence",
                       {key_of({slot, number}), event}, as_entries(visit));
    }
}

// A forged entry past the log's end must not be able to block a write, so it is replaced.
void Store::Transaction::put_entry(ChainId chain, const AuditEntry& entry) {
    database_->run("REPLACE INTO audit VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                   {key_of(chain), entry.sequence, entry.time, std::string_view(entry.actor),
                    std::string_view(entry.event), std::string_view(entry.detail), entry.sealed_detail, entry.hash});
}

void Store::Transaction::remove_entries(ChainId chain) {
    database_->run("DELETE FROM audit WHERE slot = ?", {key_of(chain)});
}

void Store::Transaction::move_entries(ChainId from, ChainId to) {
    database_->run("UPDATE OR REPLACE audit SET slot = ? WHERE slot = ?", {key_of(to), key_of(from)});
}

void Store::Transaction::prune_entries(ChainId chain, std::uint64_t until) {
    database_->run(
        "DELETE FROM audit WHERE slot = ? AND sequence <= ? "
        "AND event NOT IN ('key-wrapped', 'partition-created', 'partition-erased')",
        {key_of(chain), until});
}

std::vector<StateId> Store::Transaction::states_in_log(CK_SLOT_ID slot) {
    StatesInLog found;
    each_entry({slot}, 0, INT64_MAX, [&](const AuditEntry& entry) { found.take(entry); });
    return std::move(found).finish();
}

std::vector<StateId> Store::Transaction::states_from(CK_SLOT_ID slot, std::uint64_t place) {
    std::vector<StateId> states;
    if (database_ == nullptr) return states;
    if (is_earlier_format_) {
        states = states_in_log(slot);
        const std::uint64_t before = std::min<std::uint64_t>(states.size(), std::max<std::uint64_t>(place, 1) - 1);
        states.erase(states.begin(), states.begin() + static_cast<std::ptrdiff_t>(before));
        return states;
    }
    database_->run("SELECT id FROM states WHERE slot = ? AND place >= ? ORDER BY place", {slot, place},
                   [&](const Database::Row& row) { states.push_back(row.number(0)); });
    return states;
}

std::optional<StateId> Store::Transaction::latest_state(CK_SLOT_ID slot) {
    std::optional<StateId> latest;
    database_->run("SELECT id FROM states WHERE slot = ? ORDER BY place DESC LIMIT 1", {slot},
                   [&](const Database::Row& row) { latest = row.number(0); });
    return latest;
}

void Store::Transaction::add_states(CK_SLOT_ID slot, std::span<const StateId> states) {
    std::uint64_t place = database_->number("SELECT max(place) FROM states WHERE slot = ?", {slot});
    for (const StateId state : states) database_->run("INSERT INTO states VALUES (?, ?, ?)", {slot, ++place, state});
}

std::vector<KeyUses> Store::Transaction::key_uses(CK_SLOT_ID slot) {
    std::vector<KeyUses> all;
    if (is_earlier_format_) return all;
    database_->run(
        "SELECT object, ouid, key_id, result, counter, count, last FROM uses WHERE slot = ?", {slot},
        [&](const Database::Row& row) {
            if (row.number(3) > static_cast<std::uint64_t>(last_of(UseResult())))
                throw_damaged("a count of uses has been changed");
            all.push_back({row.number(0), to_bytes(row.bytes(1)), static_cast<std::uint8_t>(row.number(2)),
                           static_cast<UseResult>(row.number(3)), row.number(4), row.number(5), row.number(6)});
        });
    return all;
}

bool Store::Transaction::has_key_of(CK_SLOT_ID slot, const KeyUses& uses) {
    return uses.object == 0 ||
           database_->number("SELECT 1 FROM objects WHERE slot = ? AND id = ?", {slot, uses.object}) == 1;
}

std::uint64_t Store::Transaction::count_of(CK_SLOT_ID slot, const KeyUses& uses) {
    if (is_earlier_format_) return 0;
    return database_->number(
        "SELECT count FROM uses WHERE slot = ? AND object = ? AND ouid = ? AND key_id = ? AND result = ? "
        "AND counter = ?",
        {slot, uses.object, uses.ouid, std::uint64_t{uses.key_id}, static_cast<std::uint64_t>(uses.result),
         uses.counter});
}

void Store::Transaction::add_key_uses(CK_SLOT_ID slot, const KeyUses& uses) {
    KeyUses sum = uses;
    sum.count += count_of(slot, uses);
    merge_key_uses(slot, sum);
}

void Store::Transaction::merge_key_uses(CK_SLOT_ID slot, const KeyUses& uses) {
    if (!has_key_of(slot, uses)) return;
    database_->run(
        "INSERT INTO uses VALUES (?, ?, ?, ?, ?, ?, ?, ?) "
        "ON CONFLICT DO UPDATE SET count = max(count, excluded.count), last = max(last, excluded.last)",
        {slot, uses.object, uses.ouid, std::uint64_t{uses.key_id}, static_cast<std::uint64_t>(uses.result),
         uses.counter, uses.count, uses.last});
}

} // namespace clhsm::emulator

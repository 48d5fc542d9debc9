#include "emulator/replication/mirror.h"

#include "emulator/audit/log.h"
#include "emulator/replication/log_copies.h"
#include "emulator/store/replica.h"

namespace clhsm::emulator {
namespace {

// The own chain branches off where the source's was last signed, so it has a signature from its first moment. An
// erased partition has a new audit key, under which no earlier signature holds.
void begin_own_chain(Store::Transaction& transaction, const SavedPartition& source, PartitionRecord& record) {
    if (record.own_chain().end.count != 0) {
        transaction.move_entries({source.slot, 0}, {source.slot, record.chains.size()});
        record.chains.push_back(record.own_chain());
    }
    for (AuditChain& chain : record.chains) chain = {chain.member, chain.start, {}, chain.end, {}, {}};
    const AuditChain& trunk = source.record.chains.front();
    record.own_chain() = {{}, trunk.signed_end, {}, trunk.signed_end, trunk.signed_end, trunk.signature};
    append_event(transaction, source.slot, record, "partition-joined", {});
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
    const std::vector<StateId>& states = source.states;
    const bool is_same = present && present->shared_state() == source.record.shared_state();
    const std::optional<StateId> own = transaction.latest_state(source.slot);
    const auto shared = std::find(states.rbegin(), states.rend(), own);
    if (states.empty() || (present && !is_same && shared == states.rend())) {
        throw std::runtime_error("slot " + std::to_string(source.slot) +
                                 " holds another partition there, or changes that the source has never had, and is "
                                 "left as it is");
    }
    if (is_same &&
        (shared == states.rbegin() ||
         (shared == states.rend() && std::ranges::count(transaction.states_from(source.slot, 0), states.back()) != 0)))
        return false;

    const PartitionRecord before = present.value_or(PartitionRecord());
    PartitionRecord record = source.record;
    record.generation = before.generation + 1;
    record.counts = before.counts;
    record.chains = before.chains;
    record.counter = before.counter;
    for (auto& [type, role] : record.roles) {
        const auto kept = before.roles.find(type);
        if (kept != before.roles.end() && kept->second.credential == role.credential)
            role.failures = kept->second.failures;
    }
    if (!present || before.serial != record.serial) {
        transaction.remove_objects(source.slot);
        begin_own_chain(transaction, source, record);
    }
    take_objects(transaction, source, record);
    // Once it is promoted, it must know the states that it has skipped, since another member may hold one.
    transaction.add_states(source.slot, {shared.base(), states.end()});
    transaction.put_partition(source.slot, record);
    Replica(Login{source.slot, record.serial}).catch_up(transaction, record);
    transaction.commit();
    return true;
}

bool clone_partition(Store& store, const SavedPartition& source, const std::string& source_name) {
    const bool has_changed = mirror_partition(store, source);
    LogOffer offer{source.slot, source.record.serial, source.record.chains, {}};
    offer.chains.front().member = source_name;
    for (std::size_t number = 0; number < offer.chains.size(); number++) {
        const AuditChain& chain = offer.chains[number];
        LogPiece piece{source.slot, offer.serial, chain, chain.start, source.entries.at(number)};
        std::erase_if(piece.entries, [&](const AuditEntry& entry) { return entry.sequence <= chain.start.count; });
        take_log_piece(store, piece, {});
    }
    take_log_offer(store, offer, {}, true);
    return has_changed;
}

} // namespace clhsm::emulator

#include "emulator/replication/log_copies.h"

#include "emulator/audit/log.h"
#include "support/text.h"

namespace clhsm::emulator {
namespace {

// The store is locked while one is written, so it is short.
constexpr std::uint64_t piece_size = 4096;

// A partition that has been erased here or there has another audit key, so its logs wait until both have followed.
std::optional<PartitionRecord> record_of(Store::Transaction& transaction, CK_SLOT_ID slot, ByteView serial) {
    std::optional<PartitionRecord> record = transaction.partition_as_found(slot);
    return record && !record->is_damaged && same_bytes(record->serial, serial) ? record : std::nullopt;
}

bool lies_on(Store::Transaction& transaction, ChainId id, const AuditChain& chain, const AuditPosition& position) {
    return position == chain.start || has_entry(transaction, id, chain, position);
}

bool lacks(Store::Transaction& transaction, CK_SLOT_ID slot, const PartitionRecord& record, const AuditChain& offered,
           const std::string& own_name) {
    // A member that has been away must not bring back what has been pruned.
    const auto has_passed = [&](const AuditChain& chain) {
        return chain.is_pruned() && chain.start.count >= offered.end.count &&
               (chain.member.empty() ? own_name : chain.member) == offered.member;
    };
    if (std::ranges::any_of(record.chains, has_passed)) return false;
    const auto has_its_start = [&](const AuditChain& chain) { return chain.is_pruned() && chain.start == offered.end; };
    if (offered.start == offered.end) return offered.is_pruned() && std::ranges::none_of(record.chains, has_its_start);
    return !has_entry(transaction, slot, record, offered.end) && std::ranges::none_of(record.chains, has_its_start);
}

void take_signature(AuditChain& copy, const AuditChain& offered) {
    const std::uint64_t count = offered.signed_end.count;
    if (count > copy.signed_end.count && count >= copy.start.count && count <= copy.end.count)
        std::tie(copy.signed_end, copy.signature) = std::tie(offered.signed_end, offered.signature);
}

// Changes the record alone.
void follow_offer(Store::Transaction& transaction, const LogOffer& offer, bool is_from_primary,
                  PartitionRecord& record) {
    for (std::size_t number = 0; number < record.chains.size(); number++) {
        AuditChain& chain = record.chains[number];
        for (const AuditChain& offered : offer.chains) {
            if (number != 0 && chain.end == offered.end) take_signature(chain, offered);
            if (is_from_primary && offered.is_pruned() &&
                lies_on(transaction, {offer.slot, number}, chain, offered.start))
                std::tie(chain.start, chain.start_signature) = std::tie(offered.start, offered.start_signature);
        }
    }
}

// The copy that the entries after `base` go on. `base` is the piece's own, or one of its entries that is here already.
std::size_t copy_for(const LogPiece& piece, const AuditPosition& base, PartitionRecord& record) {
    for (std::size_t number = 1; number < record.chains.size(); number++) {
        AuditChain& copy = record.chains[number];
        if (copy.member != printable(piece.chain.member)) continue;
        if (copy.end == base) return number;
        if (copy.start == piece.base && copy.end == piece.base && !copy.is_pruned()) {
            copy = {copy.member, base, {}, base, {}, {}}; // it only marked how far an earlier piece had got
            return number;
        }
    }
    require(record.chains.size() < most_audit_chains, CKR_DEVICE_MEMORY, "an audit log has parts from too many stores");
    const Digest vouching = base == piece.chain.start ? piece.chain.start_signature : Digest();
    record.chains.push_back({printable(piece.chain.member), base, vouching, base, {}, {}});
    return record.chains.size() - 1;
}

} // namespace

std::vector<LogOffer> offer_logs(Store& store, const std::string& own_name) {
    std::vector<LogOffer> offers;
    Store::Transaction transaction(store, Store::Access::read);
    for (auto& [slot, record] : transaction.partitions()) {
        if (record.is_damaged) continue;
        for (AuditChain& chain : record.chains) {
            if (chain.member.empty()) chain.member = own_name;
        }
        offers.push_back({slot, record.serial, record.chains, transaction.key_uses(slot)});
    }
    return offers;
}

LogPiece read_log_piece(Store& store, const LogRequest& request, const std::string& own_name) {
    Store::Transaction transaction(store, Store::Access::scan);
    const std::optional<PartitionRecord> record = transaction.partition(request.chain.slot);
    if (!record || request.chain.number >= record->chains.size())
        throw Error(CKR_ARGUMENTS_BAD, "there is no such audit log");
    const AuditChain& chain = record->chains[request.chain.number];
    LogPiece piece{request.chain.slot, record->serial, chain, chain.start, {}};
    if (chain.member.empty()) piece.chain.member = own_name;
    for (const AuditPosition& known : request.known) {
        if (known.count > piece.base.count && has_entry(transaction, request.chain, chain, known)) piece.base = known;
    }
    transaction.each_entry(request.chain, piece.base.count, std::min(chain.end.count, piece.base.count + piece_size),
                           [&](const AuditEntry& entry) { piece.entries.push_back(entry); });
    return piece;
}

std::vector<LogRequest> take_log_offer(Store& store, const LogOffer& offer, const std::string& own_name,
                                       bool is_from_primary) {
    std::vector<LogRequest> requests;
    {
        Store::Transaction transaction(store, Store::Access::read);
        const std::optional<PartitionRecord> record = record_of(transaction, offer.slot, offer.serial);
        if (!record) return requests;
        for (std::size_t number = 0; number < offer.chains.size(); number++) {
            if (!lacks(transaction, offer.slot, *record, offer.chains[number], own_name)) continue;
            requests.push_back({{offer.slot, number}, {}});
            for (const AuditChain& chain : record->chains) requests.back().known.push_back(chain.end);
        }
        PartitionRecord followed = *record;
        follow_offer(transaction, offer, is_from_primary, followed);
        if (followed.chains == record->chains) return requests;
    }

    Store::Transaction transaction(store, Store::Access::write);
    std::optional<PartitionRecord> record = record_of(transaction, offer.slot, offer.serial);
    if (!record) return {};
    follow_offer(transaction, offer, is_from_primary, *record);
    for (std::size_t number = 0; number < record->chains.size(); number++)
        transaction.prune_entries({offer.slot, number}, record->chains[number].start.count);
    transaction.put_partition(offer.slot, *record);
    transaction.commit();
    return requests;
}

// The entries are copied as they are. If the source's are damaged, verifying shows that on every member.
bool take_log_piece(Store& store, const LogPiece& piece, const std::string& own_name) {
    Store::Transaction transaction(store, Store::Access::write);
    std::optional<PartitionRecord> record = record_of(transaction, piece.slot, piece.serial);
    if (!record || !lacks(transaction, piece.slot, *record, piece.chain, own_name)) return false;
    const auto is_here = [&](const AuditEntry& entry) {
        return has_entry(transaction, piece.slot, *record, position_of(entry));
    };
    const auto last_here = std::find_if(piece.entries.rbegin(), piece.entries.rend(), is_here);
    const std::vector<AuditChain> before = record->chains;
    const std::size_t number =
        copy_for(piece, last_here != piece.entries.rend() ? position_of(*last_here) : piece.base, *record);

    if (number == before.size())
        transaction.remove_entries({piece.slot, number}); // a damaged record may have left some
    AuditChain& copy = record->chains[number];
    for (const AuditEntry& entry : std::span(last_here.base(), piece.entries.end())) {
        require(entry.sequence > copy.end.count && entry.sequence <= most_stored_number, CKR_ARGUMENTS_BAD,
                "the audit log is out of order");
        transaction.put_entry({piece.slot, number}, entry);
        copy.end = position_of(entry);
    }
    take_signature(copy, piece.chain);
    if (record->chains == before) return false;
    transaction.put_partition(piece.slot, *record);
    transaction.commit();
    return true;
}

} // namespace clhsm::emulator

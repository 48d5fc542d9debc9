#include "emulator/partition/allowances.h"

namespace clhsm::emulator {
namespace {

// An allowance is at most this many times what the process has lately used, and this part of what the limit leaves.
constexpr std::uint64_t growth = 8;
constexpr std::uint64_t share = 16;

KeyUses row_of(const Ledger& ledger, ByteView ouid, UseResult result, std::uint64_t count = 0) {
    return {ledger.object, to_bytes(ouid), 0, result, ledger.name, count};
}

void require_own_ledger(Store& store, Store::Transaction& transaction, CK_SLOT_ID slot, const StoredKey& key) {
    const Ledger ledger = ledger_of(key.object->attributes());
    const std::optional<PartitionRecord> record = transaction.partition(slot);
    require(!store.is_follower(), CKR_TOKEN_WRITE_PROTECTED, "a key whose uses are counted works only on the primary");
    require(record && record->counter == ledger.store && ledger.object == key.id, CKR_TOKEN_WRITE_PROTECTED,
            "the key's uses were counted before a restore or a promotion, and some may be missing; the crypto officer "
            "sets its count with `clhsm key set --usage-count`");
    require(transaction.has_key_of(slot, row_of(ledger, {}, UseResult::taken)), CKR_KEY_HANDLE_INVALID,
            "the key has just been destroyed");
}

} // namespace

std::uint64_t uses_in_store(Store::Transaction& transaction, CK_SLOT_ID slot, const Attributes& key) {
    const auto count = [&](UseResult result) {
        return transaction.count_of(slot, row_of(ledger_of(key), key.bytes(CKA_OUID), result));
    };
    const std::uint64_t taken = count(UseResult::taken);
    return taken - std::min(taken, count(UseResult::given_back));
}

void Allowances::spend(Store& store, CK_SLOT_ID slot, const StoredKey& key, std::uint64_t items) {
    const Attributes& attributes = key.object->attributes();
    const Ledger ledger = ledger_of(attributes);
    const std::uint64_t most = uses_left(attributes, 0);
    const std::lock_guard lock(mutex_);
    Allowance& own = by_id_[key.id];
    if (own.ledger != ledger) own = {ledger, to_bytes(attributes.bytes(CKA_OUID))};
    if (own.left < items || own.most != most) {
        Store::Transaction transaction(store, Store::Access::write);
        require_own_ledger(store, transaction, slot, key);
        const std::uint64_t in_store = uses_in_store(transaction, slot, attributes);
        const std::uint64_t left = uses_left(attributes, in_store - std::min(in_store, own.left));
        if (left < items) throw_used_up(left, items);
        const std::uint64_t taken = items + std::min(growth * own.spent, (left - items) / share);
        transaction.add_key_uses(slot, row_of(ledger, own.ouid, UseResult::given_back, std::exchange(own.left, 0)));
        transaction.add_key_uses(slot, row_of(ledger, own.ouid, UseResult::taken, taken));
        transaction.commit();
        own.most = most;
        own.left = taken;
    }
    own.left -= items;
    own.spent += items;
}

void Allowances::refund(const StoredKey& key, std::uint64_t items) {
    const std::lock_guard lock(mutex_);
    const auto own = by_id_.find(key.id);
    if (own != by_id_.end() && own->second.ledger == ledger_of(key.object->attributes())) own->second.left += items;
}

std::uint64_t Allowances::uses(Store& store, CK_SLOT_ID slot, const StoredKey& key) {
    const Attributes& attributes = key.object->attributes();
    const std::lock_guard lock(mutex_);
    Store::Transaction transaction(store, Store::Access::read);
    const std::uint64_t in_store = uses_in_store(transaction, slot, attributes);
    const auto own = by_id_.find(key.id);
    const bool has_own = own != by_id_.end() && own->second.ledger == ledger_of(attributes);
    return in_store - std::min(in_store, has_own ? own->second.left : 0);
}

void Allowances::give_back(Store& store, CK_SLOT_ID slot, Store::Patience patience) {
    const auto lock =
        patience == Store::Patience::wait ? std::unique_lock(mutex_) : std::unique_lock(mutex_, std::try_to_lock);
    if (!lock) return;
    std::erase_if(by_id_, [](const auto& entry) { return entry.second.left == 0; });
    if (by_id_.empty()) return;
    Store::Transaction transaction(store, Store::Access::write, patience);
    for (const auto& [id, own] : std::exchange(by_id_, {}))
        transaction.add_key_uses(slot, row_of(own.ledger, own.ouid, UseResult::given_back, own.left));
    transaction.commit();
}

} // namespace clhsm::emulator

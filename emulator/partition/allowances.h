// The uses of token keys that this process has taken from their limits, and has yet to make. A use is in the store
// before it happens, so a crash can lose uses but never add any. Taking some ahead spares most calls the write.
#pragma once

#include "emulator/objects/usage.h"
#include "emulator/store/store.h"

namespace clhsm::emulator {

// With those that any process has taken ahead.
std::uint64_t uses_in_store(Store::Transaction& transaction, CK_SLOT_ID slot, const Attributes& key);

// For one slot. Any number of threads may call it at once.
class Allowances {
public:
    // Throws CKR_KEY_NOT_ACTIVE, or CKR_TOKEN_WRITE_PROTECTED if this store may not count the key's uses.
    void spend(Store& store, CK_SLOT_ID slot, const StoredKey& key, std::uint64_t items);
    // For items that were paid for, and never run.
    void refund(const StoredKey& key, std::uint64_t items);
    // Those in the key's ledger, less this process's allowance.
    std::uint64_t uses(Store& store, CK_SLOT_ID slot, const StoredKey& key);
    void give_back(Store& store, CK_SLOT_ID slot, Store::Patience patience);

private:
    struct Allowance {
        Ledger ledger;
        Bytes ouid;
        std::uint64_t most = 0; // what the limit left when the ledger was empty
        std::uint64_t left = 0;
        std::uint64_t spent = 0;
    };

    std::mutex mutex_;
    std::map<std::uint64_t, Allowance> by_id_;
};

} // namespace clhsm::emulator

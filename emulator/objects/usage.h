// A key's limit on its uses. Its own CKA_USAGE_COUNT is only where the count started, since an object never changes.
#pragma once

#include "emulator/objects/object.h"

namespace clhsm::emulator {

// Says where the uses since then are counted. No other store may count them, for it could not know of them all.
struct Ledger {
    std::uint64_t name = 0; // random, and new whenever the count is set
    // These are 0 for a session key.
    std::uint64_t store = 0;  // PartitionRecord::counter
    std::uint64_t object = 0; // the key's id there, which one from a backup would not keep

    bool operator==(const Ledger&) const = default;
};

inline bool is_counted(const Attributes& key) { return key.has(ledger_attribute); }
// Whether it has a limit or a count, but no ledger yet.
bool needs_ledger(const Attributes& key);
Ledger ledger_of(const Attributes& key);
void start_ledger(Attributes& key, const Ledger& ledger);

// These take the uses that the ledger has.
std::uint64_t uses_left(const Attributes& key, std::uint64_t in_ledger);
Attributes with_count(Attributes key, std::uint64_t in_ledger);

[[noreturn]] void throw_used_up(std::uint64_t left, std::uint64_t wanted);
// For a use of a key that nothing would count.
void require_uncounted(const Object& key, const StoredKey& stored);

} // namespace clhsm::emulator

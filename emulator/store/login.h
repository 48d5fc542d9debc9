// From a PIN to the keys that its role holds.
#pragma once

#include "emulator/store/store.h"

namespace clhsm::emulator {

constexpr std::size_t min_pin_size = 8;
constexpr std::size_t max_pin_size = Credential::max_pin_size;

// For a new PIN. Throws CKR_PIN_LEN_RANGE.
void check_pin_size(ByteView pin);

// Who is acting on a partition. With no role it has no keys, and the auditor has only the audit key.
struct Login {
    CK_SLOT_ID slot = 0;
    Bytes serial;
    Role role{};
    Secret partition_key{};
    Secret audit_key{};
    bool is_by_old_pin = false;

    // `key` is what the role's credential holds.
    static Login holding(CK_SLOT_ID slot, ByteView serial, CK_USER_TYPE role, ByteView key);

    // A credential for a role whose key this login has.
    Credential credential_for(CK_USER_TYPE holder, ByteView pin, std::uint64_t cost = Credential::pin_cost) const;
};

// The HMAC-SHA-256 of a word: one key for each purpose.
Secret subkey(ByteView key, std::string_view purpose);

Secret ticket_key_of(const Credential& credential);

// Tries a PIN on a record, such as a backup's, and counts nothing.
std::optional<Login> try_pin(CK_SLOT_ID slot, const PartitionRecord& record, CK_USER_TYPE role, ByteView pin);

// Counts the wrong PINs of one client of clhsmd, in place of the store, so that they lock no one else out.
class PinCounter {
public:
    virtual ~PinCounter() = default;

    // In a row. It is the policy's limit if the client is locked out.
    virtual std::uint64_t failures(const PartitionRecord& record, CK_USER_TYPE role) = 0;
    // For an attempt that has been judged, and gave `login`. Returns the failures that came before it.
    virtual std::uint64_t count(const PartitionRecord& record, CK_USER_TYPE role,
                                const std::optional<Login>& login) = 0;
    virtual void unlock_all_clients(const PartitionRecord& record, CK_USER_TYPE role) = 0;
};

class RecentPins;

// What a server adds to the check of a PIN. Either may be null.
struct PinHelpers {
    PinCounter* counter = nullptr;
    RecentPins* recent = nullptr;
};

// Checks a PIN, and keeps the count of failures: with no counter, the role's in the store. Throws the code for C_Login.
// A right PIN from format 1 gets a credential of today's cost.
Login authenticate(Store& store, CK_SLOT_ID slot, CK_USER_TYPE role, ByteView pin, PinHelpers helpers = {});

} // namespace clhsm::emulator

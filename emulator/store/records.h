// What the store holds. docs/internals/store.md gives the format.
#pragma once

#include "emulator/store/codec.h"
#include "emulator/store/roles.h"
#include "emulator/store/seal.h"

#include <map>

namespace clhsm::emulator {

using Digest = std::array<std::uint8_t, 32>;

// The SHA-256 of the parts, end to end.
Digest digest_of(std::initializer_list<ByteView> parts);

// A set is summed as the exclusive-or of its members' digests, so this both adds one and takes one out.
inline void toggle(Digest& sum, const Digest& member) {
    for (std::size_t i = 0; i < sum.size(); i++) sum[i] ^= member[i];
}

// SQLite's integers are signed.
constexpr std::uint64_t most_stored_number = std::uint64_t{1} << 62;

enum class Pace { off, luna_5g };
constexpr Pace last_of(Pace /*any*/) { return Pace::luna_5g; }

constexpr std::uint64_t most_login_attempts = 100;

// docs/reference/secrecy.md has their rules.
enum class KeyPolicy { usual, strict, open };
constexpr KeyPolicy last_of(KeyPolicy /*any*/) { return KeyPolicy::open; }

struct Policy {
    KeyPolicy keys = KeyPolicy::usual;
    Pace pace = Pace::off;
    std::uint64_t login_attempts = 10;
};
CLHSM_FIELDS(Policy, keys, pace, login_attempts)

struct RoleRecord {
    Credential credential;
    std::uint64_t failures = 0;                 // in a row
    std::optional<Credential> old_credential{}; // which holds too, until it is retired
};

// A random number for each change to what the members of a group hold alike.
using StateId = std::uint64_t;

// Where a chain of audit entries has got to.
struct AuditPosition {
    std::uint64_t count = 0;
    Digest hash{};

    bool operator==(const AuditPosition&) const = default;
};
CLHSM_FIELDS(AuditPosition, count, hash)

// The entries that one store has written.
struct AuditChain {
    std::string member;  // empty for this store
    AuditPosition start; // what came before has been pruned, or is in the chain that this one branches off
    Digest start_signature{};
    AuditPosition end;
    AuditPosition signed_end; // the end, when a role last wrote
    Digest signature{};

    bool is_pruned() const { return start_signature != Digest(); }
    bool operator==(const AuditChain&) const = default;
};
CLHSM_FIELDS(AuditChain, member, start, start_signature, end, signed_end, signature)

constexpr std::size_t most_audit_chains = 1024;

struct ChainId {
    CK_SLOT_ID slot = 0;
    std::size_t number = 0; // its place in the partition's record
};
CLHSM_FIELDS(ChainId, slot, number)

// The last two are no results of SUCIs. They keep a Ledger, whose name is then in place of the counter.
enum class UseResult { good, wrong_mac, malformed, refused, unknown_id, taken, given_back };
constexpr UseResult last_of(UseResult /*any*/) { return UseResult::given_back; }
inline constexpr std::array<const char*, 5> use_result_names{"good", "wrong_mac", "malformed", "refused", "unknown_id"};

// How often one store has seen a home-network key give one result. It only grows, so copies merge by their maximum.
struct KeyUses {
    std::uint64_t object = 0; // its id in the store, or 0 for a key id that no key has
    Bytes ouid;
    std::uint8_t key_id = 0;
    UseResult result = UseResult::good;
    std::uint64_t counter = 0; // PartitionRecord::counter
    std::uint64_t count = 0;
    std::uint64_t last = 0; // seconds since 1970

    auto subject() const { return std::tie(object, ouid, key_id, result); }
    void add(const KeyUses& more) {
        count += more.count;
        last = std::max(last, more.last);
    }
};
CLHSM_FIELDS(KeyUses, object, ouid, key_id, result, counter, count, last)

// Operations that succeeded, by their CKF_ flag.
using Counts = std::map<CK_FLAGS, std::uint64_t>;

struct PartitionRecord {
    Bytes label;
    Bytes serial;            // new each time the partition is initialised, and so is its key
    bool is_deleted = false; // only the slot and the audit log are left
    bool is_damaged = false; // never stored: nothing of the record can be believed, and its label is a guess
    Policy policy;
    std::map<CK_USER_TYPE, RoleRecord> roles;

    std::uint64_t generation = 0; // counts changes, so that other processes know what to read again
    std::uint64_t last_object_id = 0;
    std::vector<std::uint64_t> lately_removed;
    Digest object_sum{};
    Bytes seal; // of the sealed objects' keyed sum; it also covers the label and the policy

    // These are this store's own.
    std::vector<AuditChain> chains = std::vector<AuditChain>(1); // the first is the one that it writes
    Counts counts;
    std::uint64_t counter = 0; // a random name for its KeyUses, once it has any

    // Draws it, if there is none yet.
    std::uint64_t own_counter();
    AuditChain& own_chain() { return chains.front(); }
    std::uint64_t audit_entries() const;
    bool has_pruned_log() const { return std::ranges::any_of(chains, &AuditChain::is_pruned); }

    bool is_locked(CK_USER_TYPE role) const {
        return roles.contains(role) && roles.at(role).failures >= policy.login_attempts;
    }

    // Of all that the members of a group hold alike: the keys, the PINs, the label and the policy.
    Digest shared_state() const;

    void write(FieldWriter& fields) const;
    // Formats 1 and 2 end after the first of these.
    static PartitionRecord read(FieldReader& fields);
    void read_rest(FieldReader& fields);
};

struct ObjectRecord {
    std::uint64_t id = 0; // never used twice in a partition
    std::uint64_t generation = 0;
    ByteView clear;
    ByteView sealed;
    ByteView checksum;
};

struct AuditEntry {
    std::uint64_t sequence = 0; // from 1
    std::uint64_t time = 0;     // seconds since 1970
    std::string actor;          // the role, or "-", and after a space who had it
    std::string event;
    std::string detail;
    Bytes sealed_detail; // what names a private object
    Bytes hash;

    std::string_view role() const { return std::string_view(actor).substr(0, actor.find(' ')); }
    // Empty in an entry from format 1 or 2.
    std::string_view who() const { return std::string_view(actor).substr(std::min(actor.size(), role().size() + 1)); }
};
CLHSM_FIELDS(AuditEntry, sequence, time, actor, event, detail, sealed_detail, hash)

} // namespace clhsm::emulator

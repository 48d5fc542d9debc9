// What the store holds. docs/internals/store.md gives the format.
#pragma once

#include "emulator/store/fields.h"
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

enum class Pace { off, luna_5g };

constexpr std::uint64_t most_login_attempts = 100;

// docs/reference/secrecy.md has their rules.
enum class KeyPolicy { usual, strict, open };

struct Policy {
    KeyPolicy keys = KeyPolicy::usual;
    Pace pace = Pace::off;
    std::uint64_t login_attempts = 10;
};

struct RoleRecord {
    Credential credential;
    std::uint64_t failures = 0;                 // in a row
    std::optional<Credential> old_credential{}; // which holds too, until it is retired
};

// Where a partition's audit log has got to.
struct AuditPosition {
    std::uint64_t count = 0;
    Digest hash{};

    bool operator==(const AuditPosition&) const = default;
};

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

    AuditPosition audit_end;
    AuditPosition audit_signed; // the end, when a role last wrote
    Digest audit_signature{};
    Counts counts;

    bool is_locked(CK_USER_TYPE role) const {
        return roles.contains(role) && roles.at(role).failures >= policy.login_attempts;
    }

    // Of all that the members of a group hold alike: the keys, the PINs, the label and the policy.
    Digest shared_state() const;

    void write(FieldWriter& fields) const;
    static PartitionRecord read(FieldReader& fields);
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
    std::string role;
    std::string event;
    std::string detail;
    Bytes sealed_detail; // what names a private object
    Bytes hash;

    // All but the hash.
    void write(FieldWriter& fields) const;
    static AuditEntry read(FieldReader& fields);
};

} // namespace clhsm::emulator

// What passes through the interface of administration.h.
#pragma once

#include "emulator/administration/backup.h"
#include "emulator/administration/partitions.h"
#include "emulator/audit/verification.h"
#include "network/trust/registry.h"

namespace clhsm::admin {

using emulator::Attributes;

struct RoleState {
    std::uint64_t wrong_pins = 0;
    bool is_locked = false;
    bool has_old_pin = false;
};
CLHSM_FIELDS(RoleState, wrong_pins, is_locked, has_old_pin)

struct PartitionInfo {
    CK_SLOT_ID slot = 0;
    std::string label;
    std::string serial;
    bool is_damaged = false;
    bool is_deleted = false;
    emulator::Policy policy;
    std::map<CK_USER_TYPE, RoleState> roles; // those that have a PIN
    std::uint64_t audit_entries = 0;
    emulator::Counts counts;

    bool is_locked(CK_USER_TYPE role) const { return roles.contains(role) && roles.at(role).is_locked; }
    bool has_usable_so() const { return roles.contains(CKU_SO) && !is_locked(CKU_SO); }
};
CLHSM_FIELDS(PartitionInfo, slot, label, serial, is_damaged, is_deleted, policy, roles, audit_entries, counts)

// What is not given stays as it is.
struct PolicyChange {
    std::optional<bool> is_strict;
    std::optional<bool> is_open;
    std::optional<emulator::Pace> pace;
    std::optional<std::uint64_t> login_attempts;

    bool operator==(const PolicyChange&) const = default;
};
CLHSM_FIELDS(PolicyChange, is_strict, is_open, pace, login_attempts)

struct ListedObject {
    std::uint64_t id = 0;
    Attributes attributes; // without its secrets
    emulator::Duties duties = 0;
};
CLHSM_FIELDS(ListedObject, id, attributes, duties)

struct ObjectChange {
    ListedObject object;
    Attributes changes;
};
CLHSM_FIELDS(ObjectChange, object, changes)

struct ObjectFilter {
    Attributes wanted;
    bool only_home_network_keys = false;
    std::string class_name; // empty for any

    bool matches(const Attributes& object) const;
};
CLHSM_FIELDS(ObjectFilter, wanted, only_home_network_keys, class_name)

void check_partition_label(const std::string& label);

// Whether it is a key that some SUCI scheme takes.
bool has_profile(const Attributes& object);

struct SealedBackup {
    Bytes file;
    std::vector<PartitionInfo> partitions;
    std::vector<std::string> server_files;
    std::map<CK_SLOT_ID, std::string> left_out; // the damaged partitions, with the reasons
    // From a server: the fingerprint of the key that it is sealed to, and why it could not be logged, if it could not.
    std::string recovery_key;
    std::string log_fault;
};
CLHSM_FIELDS(SealedBackup, file, partitions, server_files, left_out, recovery_key, log_fault)

// For another member's home. Its keys are sealed under their PINs, and under nothing else.
struct PartitionCopy {
    Bytes contents;
    std::string member; // that it comes from
};
CLHSM_FIELDS(PartitionCopy, contents, member)

struct RestoredFiles {
    std::vector<std::string> names;
    std::string client_list; // its name, if it is among them
    std::string clashing;    // the file of another authority or member that is there, so that none was restored
};

struct ClientInfo {
    std::string name;
    std::string fingerprint;
    std::string expires;
    std::set<CK_SLOT_ID> slots;
    bool is_member = false;
    bool is_revoked = false;
    network::Access access = network::Access::any_role;
    bool is_locked = false;

    const char* kind() const {
        return is_member ? "member" : access == network::Access::administrator ? "admin" : "client";
    }
    // The start of its last day, in seconds since 1970.
    std::uint64_t expiry() const;
};
CLHSM_FIELDS(ClientInfo, name, fingerprint, expires, slots, is_member, is_revoked, access, is_locked)

ClientInfo info_of(const network::Registration& registration);

struct CertificateRequest {
    std::string name;
    bool is_member = false;
    network::Access access = network::Access::any_role;
    std::set<CK_SLOT_ID> slots;
    std::optional<std::size_t> days; // otherwise two years, or ten for a member
};
CLHSM_FIELDS(CertificateRequest, name, is_member, access, slots, days)

constexpr std::size_t most_certificate_days = 3650;

enum class Revoked { client, other_member, own_member };
constexpr Revoked last_of(Revoked /*any*/) { return Revoked::own_member; }

struct Promotion {
    std::uint64_t number = 0;
    std::vector<std::string> unaware; // members that have not heard of it
};
CLHSM_FIELDS(Promotion, number, unaware)

struct MemberHealth {
    std::string name{};
    std::string address{};
    std::string state = "unreachable";
    std::string reason{};
    bool is_primary = false;
    std::uint64_t lease_seconds = 0;
    std::uint64_t lag_seconds = 0; // since it was last found equal to the primary, unless that is just now
    std::uint64_t items_a_second = 0;
    std::uint64_t queued_items = 0;
    std::uint64_t applications = 0;
    std::uint64_t sessions = 0;
    std::vector<std::pair<std::string, bool>> devices{};             // and whether each is healthy
    std::vector<std::pair<std::string, std::string>> locked_roles{}; // a partition and a role
};
CLHSM_FIELDS(MemberHealth, name, address, state, reason, is_primary, lease_seconds, lag_seconds, items_a_second,
             queued_items, applications, sessions, devices, locked_roles)

struct GroupStatus {
    std::vector<MemberHealth> members;
    std::vector<ClientInfo> certificates; // those that are not revoked
};
CLHSM_FIELDS(GroupStatus, members, certificates)

} // namespace clhsm::admin

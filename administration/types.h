// What passes through the interface of administration.h.
#pragma once

#include "emulator/administration/backup.h"
#include "emulator/administration/partitions.h"
#include "emulator/store/backup_file.h"

namespace clhsm::admin {

using emulator::Attributes;

struct RoleState {
    std::uint64_t wrong_pins = 0;
    bool is_locked = false;
    bool has_old_pin = false;
};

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
};

// What is not given stays as it is.
struct PolicyChange {
    std::optional<bool> is_strict;
    std::optional<bool> is_open;
    std::optional<emulator::Pace> pace;
    std::optional<std::uint64_t> login_attempts;

    bool operator==(const PolicyChange&) const = default;
};

struct LogEntry {
    std::uint64_t sequence = 0;
    std::uint64_t time = 0;
    std::string role;
    std::string event;
    std::string detail;
};

struct LogVerdict {
    std::string fault; // empty if the log is whole
    emulator::AuditPosition end;
    std::uint64_t unsigned_entries = 0; // at its end
};

struct ListedObject {
    std::uint64_t id = 0;
    Attributes attributes; // without its secrets
    emulator::Duties duties = 0;
};

struct ObjectChange {
    ListedObject object;
    Attributes changes;
};

struct ObjectFilter {
    Attributes wanted;
    bool only_home_network_keys = false;
    std::string class_name; // empty for any

    bool matches(const Attributes& object) const;
};

// Whether it is a key that some SUCI scheme takes.
bool has_profile(const Attributes& object);

struct SealedBackup {
    Bytes file;
    std::vector<PartitionInfo> partitions;
    std::vector<std::string> server_files;
    std::map<CK_SLOT_ID, std::string> left_out; // the damaged partitions, with the reasons
};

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
    bool is_locked = false;
};

struct CertificateRequest {
    std::string name;
    bool is_member = false;
    std::set<CK_SLOT_ID> slots;
    std::optional<std::size_t> days; // otherwise two years, or ten for a member
};

enum class Revoked { client, other_member, own_member };

struct Promotion {
    std::uint64_t number = 0;
    std::vector<std::string> unaware; // members that have not heard of it
};

} // namespace clhsm::admin

// All that an operator can do to an HSM beyond PKCS#11. Its arguments and results are values, and none holds a key in
// the clear unless the caller brought it, so an implementation can be on another machine. Failures are thrown as
// std::runtime_error.
#pragma once

#include "administration/types.h"

#include <memory>

namespace clhsm::emulator {
class Appliance;
}

namespace clhsm::admin {

// One partition's audit log. Without a login, its details stay sealed and its signature is not checked.
class AuditLog {
public:
    virtual ~AuditLog() = default;

    static constexpr std::uint64_t longest_piece = 4096;

    virtual std::vector<emulator::AuditChain> chains() = 0;
    // One piece of a chain: the entries after one sequence number, and up to another.
    virtual std::vector<emulator::AuditEntry> entries(std::size_t chain, std::uint64_t after, std::uint64_t until) = 0;
    virtual std::vector<std::string> open_details(const std::vector<Bytes>& sealed) = 0;
    virtual emulator::LogVerdict verify() = 0;
    // Has each chain start at its position. The log records the note.
    virtual void prune(const std::vector<emulator::AuditPosition>& starts, const std::string& note) = 0;
};

// One role's login to one partition. A function throws if the role may not do that.
class Login {
public:
    virtual ~Login() = default;

    virtual void rename_partition(const std::string& label) = 0;
    virtual emulator::Policy change_policy(const PolicyChange& change) = 0;
    virtual void delete_partition() = 0;
    virtual std::unique_ptr<AuditLog> audit_log() = 0;

    virtual void change_own_pin(ByteView pin, emulator::OldPin old) = 0;
    // These two also unlock the role's clients.
    virtual void set_pin(CK_USER_TYPE role, ByteView pin, emulator::OldPin old) = 0;
    virtual void unlock(CK_USER_TYPE role) = 0;
    virtual void retire_old_pin(CK_USER_TYPE role) = 0;
    virtual void remove_pin(CK_USER_TYPE role) = 0;

    // The security officer sees private objects too.
    virtual std::vector<ListedObject> objects(const Attributes& wanted) = 0;
    // These two store all of the objects or none.
    virtual std::vector<Attributes> create(std::vector<Attributes> objects) = 0;
    virtual std::vector<Attributes> generate(CK_MECHANISM_TYPE mechanism, std::vector<Attributes> templates) = 0;
    // It changes none unless all of the changes are allowed. Returns the objects that have changed.
    virtual std::vector<Attributes> edit(const std::vector<ObjectChange>& changes) = 0;
    virtual void destroy(const ListedObject& object) = 0;
    virtual void set_trust(const ListedObject& object, bool is_trusted) = 0;
    // With AES-KWP, or with RSA-OAEP and SHA-256.
    virtual Bytes wrap(const ListedObject& wrapping_key, const ListedObject& key) = 0;
    virtual Attributes unwrap(const ListedObject& unwrapping_key, ByteView wrapped, Attributes key) = 0;

    // Adds the saved objects that the partition lacks. `pin` must open the saved partition, if that is another one.
    // Returns nothing if it does not.
    virtual std::optional<emulator::MergeResult> merge(const emulator::SavedPartition& saved, ByteView pin,
                                                       const std::optional<ObjectFilter>& only, bool revives) = 0;
};

class Administration {
public:
    virtual ~Administration() = default;

    // For messages.
    virtual std::string location() const = 0;
    // While the result lives, other administrators wait for their turn. That lets a caller check a name and take it.
    virtual std::shared_ptr<void> take_turn() = 0;

    // With the deleted ones, whose audit logs remain.
    virtual std::vector<PartitionInfo> partitions() = 0;
    // Throws if it is damaged, with the next step.
    virtual void require_whole(const PartitionInfo& partition) = 0;
    // Logins and logs must not outlive this.
    virtual std::unique_ptr<Login> log_in(const PartitionInfo& partition, CK_USER_TYPE role, ByteView pin) = 0;
    // One that is damaged, or whose security officer is locked out, has no PIN left to ask for.
    virtual void delete_unusable_partition(const PartitionInfo& partition) = 0;
    virtual std::unique_ptr<AuditLog> audit_log(const PartitionInfo& partition) = 0;
    // Of its home-network keys, summed over the group.
    virtual std::vector<emulator::KeyUses> key_uses(CK_SLOT_ID slot) = 0;

    // Of one partition, or of all of them and the server's files.
    virtual SealedBackup back_up(const std::optional<PartitionInfo>& only, ByteView passphrase) = 0;
    virtual PartitionCopy copy(const PartitionInfo& partition) = 0;
    // For the audit log, once either has been put somewhere.
    virtual void log_departure(const PartitionInfo& partition, std::string_view event, const std::string& path) = 0;
    // The caller has the turn for these three. Each partition keeps its slot if that is unused.
    virtual emulator::Losses losses_since(const emulator::SavedPartition& saved) = 0;
    virtual std::vector<CK_SLOT_ID> restore_partitions(const std::vector<const emulator::SavedPartition*>& saved) = 0;
    // It replaces nothing, so that no revoked client comes back. `slots` says where the backup's partitions are now.
    virtual RestoredFiles restore_files(const emulator::Backup::Files& files,
                                        const std::map<CK_SLOT_ID, CK_SLOT_ID>& slots) = 0;

    virtual std::vector<ClientInfo> clients() = 0;
    // `deliver` gets the new key and certificate. If it throws, nothing has been issued.
    virtual ClientInfo issue(const CertificateRequest& request, const std::function<void(ByteView)>& deliver) = 0;
    virtual void assign(const std::string& client, const std::set<CK_SLOT_ID>& slots) = 0;
    virtual Revoked revoke(const std::string& client) = 0;
    // False if it had no wrong PINs.
    virtual bool unlock_client(const std::string& client) = 0;
    // Makes its server the primary of its group.
    virtual Promotion promote() = 0;

    // A SubjectPublicKeyInfo, or nothing.
    virtual Bytes recovery_key() = 0;
    virtual void set_recovery_key(ByteView public_key_info) = 0;
};

// Checks a PIN, and counts it if it is wrong.
using Authenticate = std::function<emulator::Login(CK_SLOT_ID slot, CK_USER_TYPE role, ByteView pin)>;

// On a store within this process.
std::unique_ptr<Administration> open_local(const std::filesystem::path& home);
std::unique_ptr<Administration> open_local(std::shared_ptr<emulator::Appliance> appliance, Authenticate authenticate);

} // namespace clhsm::admin

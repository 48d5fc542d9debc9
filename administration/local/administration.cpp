// Administration on a store in this process.
#include "administration/local/audit_log.h"
#include "administration/local/clients.h"
#include "administration/local/login.h"
#include "administration/local/promotion.h"
#include "administration/local/server_files.h"
#include "emulator/appliance.h"
#include "emulator/partition/counts.h"
#include "support/folder_lock.h"
#include "support/text.h"

namespace clhsm::admin {
namespace {

using emulator::SavedPartition;
using emulator::Store;

PartitionInfo info_of(CK_SLOT_ID slot, const emulator::PartitionRecord& record) {
    PartitionInfo info{slot,
                       std::string(text_of(record.label)),
                       std::string(text_of(record.serial)),
                       record.is_damaged,
                       record.is_deleted,
                       record.policy,
                       {},
                       record.audit_entries(),
                       record.counts};
    for (const auto& [type, role] : record.roles)
        info.roles[type] = {role.failures, record.is_locked(type), role.old_credential.has_value()};
    return info;
}

emulator::Login nobody_on(const PartitionInfo& partition) {
    return {partition.slot, to_bytes(bytes_of(partition.serial))};
}

class LocalAdministration final : public Administration {
public:
    LocalAdministration(std::shared_ptr<emulator::Appliance> appliance, Authenticate authenticate)
        : appliance_(std::move(appliance)), store_(appliance_->store()), authenticate_(std::move(authenticate)) {}

    std::string location() const override { return store_.home().string(); }
    std::shared_ptr<void> take_turn() override { return std::make_shared<FolderLock>(store_.home()); }

    std::vector<PartitionInfo> partitions() override {
        std::vector<PartitionInfo> all;
        for (const auto& [slot, record] : Store::Transaction(store_, Store::Access::read).partitions())
            all.push_back(info_of(slot, record));
        return all;
    }

    void require_whole(const PartitionInfo& partition) override {
        if (partition.is_damaged) Store::Transaction(store_, Store::Access::read).partition(partition.slot);
    }

    std::unique_ptr<Login> log_in(const PartitionInfo& partition, CK_USER_TYPE role, ByteView pin) override {
        return local_login(appliance_, authenticate_(partition.slot, role, pin));
    }

    void delete_unusable_partition(const PartitionInfo& partition) override {
        if (partition.is_damaged) return delete_damaged_partition(store_, partition.slot);
        delete_partition(store_, nobody_on(partition));
    }

    std::unique_ptr<AuditLog> audit_log(const PartitionInfo& partition) override {
        return local_audit_log(store_, nobody_on(partition));
    }

    std::vector<emulator::KeyUses> key_uses(CK_SLOT_ID slot) override {
        Store::Transaction transaction(store_, Store::Access::read);
        std::vector<emulator::KeyUses> uses = transaction.key_uses(slot);
        if (transaction.partition(slot))
            std::ranges::copy(appliance_->meter(slot).key_uses(), std::back_inserter(uses));
        return summed(std::move(uses));
    }

    SealedBackup back_up(const std::optional<PartitionInfo>& only, ByteView passphrase) override {
        emulator::check_new_passphrase(passphrase);
        SealedBackup backup;
        backup.partitions = only ? std::vector{*only} : partitions();
        std::erase_if(backup.partitions, [](const PartitionInfo& one) { return one.is_deleted; });
        const auto pass_over = [&](CK_SLOT_ID slot, const emulator::Error& error) {
            std::erase_if(backup.partitions, [&](const PartitionInfo& one) { return one.slot == slot; });
            if (backup.partitions.empty()) throw error;
            backup.left_out[slot] = error.what();
        };
        const Bytes contents = save_partitions(store_, {only ? std::optional(only->slot) : std::nullopt, pass_over});
        // Whoever gets one partition must not get the authority over all.
        const emulator::Backup::Files files = only ? emulator::Backup::Files() : read_server_files(store_.home());
        for (const auto& file : files) backup.server_files.push_back(file.first);
        backup.file = emulator::seal_backup(contents, files, passphrase);
        return backup;
    }

    PartitionCopy copy(const PartitionInfo& partition) override {
        const std::string own = member_name_of(store_.home());
        return {save_partitions(store_, {partition.slot}), own.empty() ? location() : own};
    }

    void log_departure(const PartitionInfo& partition, std::string_view event, const std::string& path) override {
        log_event(store_, {partition.slot}, event, in_quotes(path));
    }

    emulator::Losses losses_since(const SavedPartition& saved) override {
        Store::Transaction transaction(store_, Store::Access::read);
        return emulator::losses_since(transaction, saved);
    }

    std::vector<CK_SLOT_ID> restore_partitions(const std::vector<const SavedPartition*>& saved) override {
        return emulator::restore_partitions(store_, saved);
    }

    RestoredFiles restore_files(const emulator::Backup::Files& files,
                                const std::map<CK_SLOT_ID, CK_SLOT_ID>& slots) override {
        return restore_server_files(store_.home(), files, slots);
    }

    std::vector<ClientInfo> clients() override { return list_clients(store_.home()); }
    ClientInfo issue(const CertificateRequest& request, const std::function<void(ByteView)>& deliver) override {
        return issue_certificate(store_, request, deliver);
    }
    void assign(const std::string& client, const std::set<CK_SLOT_ID>& slots) override {
        assign_slots(store_, client, slots);
    }
    Revoked revoke(const std::string& client) override { return revoke_certificate(store_, client); }
    bool unlock_client(const std::string& client) override { return forget_wrong_pins_of(store_, client); }

    Promotion promote() override {
        Promotion promotion = ask_for_promotion(store_.home());
        log_what_is_done(store_, {}, "member-promoted", "promotion=" + std::to_string(promotion.number));
        return promotion;
    }

    Bytes recovery_key() override { return recovery_key_of(store_.home()); }
    void set_recovery_key(ByteView public_key_info) override { replace_recovery_key(store_, public_key_info); }

private:
    std::shared_ptr<emulator::Appliance> appliance_;
    Store& store_;
    Authenticate authenticate_;
};

} // namespace

std::unique_ptr<Administration> open_local(std::shared_ptr<emulator::Appliance> appliance, Authenticate authenticate) {
    return std::make_unique<LocalAdministration>(std::move(appliance), std::move(authenticate));
}

std::unique_ptr<Administration> open_local(const std::filesystem::path& home) {
    const auto appliance = std::make_shared<emulator::Appliance>(home, host::Settings());
    return open_local(appliance, [appliance](CK_SLOT_ID slot, CK_USER_TYPE role, ByteView pin) {
        return authenticate(appliance->store(), slot, role, pin);
    });
}

} // namespace clhsm::admin

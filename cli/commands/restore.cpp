#include "cli/access/objects.h"
#include "cli/access/server.h"
#include "cli/commands/backup.h"
#include "cli/input/pin.h"
#include "cli/output/list_filter.h"
#include "emulator/administration/backup.h"
#include "emulator/objects/description.h"
#include "emulator/store/backup_file.h"
#include "support/text.h"

namespace clhsm::cli {
namespace {

using admin::PartitionInfo;
using emulator::SavedPartition;

emulator::Backup read_backup(const RestoreOptions& options) {
    InputFile input(options.file);
    const auto naming_file = [&](const auto& step) {
        try {
            return step();
        } catch (const std::runtime_error& error) {
            throw std::runtime_error(input.name() + ": " + error.what());
        }
    };
    const ByteView start = input.peek(emulator::backup_header_size);
    const std::size_t size = naming_file([&] { return emulator::size_of_backup(start); });
    Secret file = input.read_all(size);
    if (const std::string needed = naming_file([&] { return emulator::check_backup(file); }); !needed.empty()) {
        if (options.recovery_key_file.empty())
            throw std::runtime_error(input.name() +
                                     " was made from afar; give --recovery-key with the private half of " + needed);
        const emulator::RecoveryKey key = read_recovery_key_file(options.recovery_key_file, true);
        file = naming_file([&] { return emulator::open_with_recovery_key(file, key); });
    }
    const Secret words = read_pin(passphrase, options.passphrase_file);
    return naming_file([&] { return emulator::open_backup(file, words); });
}

std::string name_of(const SavedPartition& saved) { return in_quotes(text_of(saved.record.label)); }

bool picks_objects(const RestoreOptions& options) {
    return !options.label.empty() || options.id || options.key_id || options.ouid || !options.object_class.empty();
}

std::optional<admin::ObjectFilter> picked_by(const RestoreOptions& options) {
    return picks_objects(options) ? std::optional(filter_of(options)) : std::nullopt;
}

// The partition here that a saved one is, or whose name it has.
std::optional<PartitionInfo> counterpart(const std::vector<PartitionInfo>& present, const SavedPartition& saved) {
    for (const bool by_serial : {true, false}) {
        for (const PartitionInfo& here : present) {
            const bool is_it = here.is_damaged ? here.slot == saved.slot : here.serial == text_of(saved.record.serial);
            if (by_serial ? is_it : here.label == text_of(saved.record.label)) return here;
        }
    }
    return std::nullopt;
}

// Private objects are sealed, so only their partition's PIN shows them.
void list(const RestoreOptions& options, const SavedPartition& saved) {
    std::optional<emulator::Login> login;
    if (is_pin_given(CKU_CRYPTO_OFFICER, options) || (!options.partition.empty() && can_prompt()))
        login = try_pin(saved.slot, saved.record, CKU_CRYPTO_OFFICER, read_pin_of(CKU_CRYPTO_OFFICER, options));
    print("Partition " + name_of(saved) + ", from slot " + std::to_string(saved.slot) + ":\n");
    const auto only = picked_by(options);
    std::size_t sealed = 0;
    for (const Attributes& object :
         open_objects(saved, login.value_or(emulator::Login{saved.slot, saved.record.serial}))) {
        if (object.empty()) {
            sealed++;
        } else if (!is_duty_record(object) && (!only || only->matches(object))) {
            report(" ", object);
        }
    }
    if (sealed > 0)
        print("  Private objects, which take the PIN that its crypto officer had then: " + std::to_string(sealed) +
              ".\n");
}

class Restoring {
public:
    explicit Restoring(const RestoreOptions& options) : options_(options), hsm_(options) {}

    ExitStatus run(const std::vector<SavedPartition>& saved, const emulator::Backup& backup) {
        std::vector<std::pair<const SavedPartition*, PartitionInfo>> merged;
        {
            const std::shared_ptr<void> turn = hsm_->take_turn();
            const std::vector<PartitionInfo> present = hsm_.partitions();
            std::vector<const SavedPartition*> added;
            for (const SavedPartition& one : saved) {
                // A deleted partition's log matters only where the whole store is being brought back.
                if (one.record.is_deleted) {
                    if (present.empty() && !picks_objects(options_)) added.push_back(&one);
                } else if (const auto target = counterpart(present, one); target && target->is_damaged) {
                    refuse("partition " + in_quotes(target->label) +
                           " is damaged here; run `clhsm partition delete` on it, and restore again");
                } else if (target) {
                    merged.emplace_back(&one, *target);
                    if (target->serial == text_of(one.record.serial)) slots_[one.slot] = target->slot;
                } else if (may_add(one)) {
                    added.push_back(&one);
                }
            }
            add(added);
            if (options_.partition.empty() && !picks_objects(options_)) restore_files(backup.files);
        }

        // Each has a PIN of its own, and trying one on all would count against the others.
        for (const auto& [one, target] : merged) {
            if (merged.size() == 1) {
                merge(*one, target);
            } else {
                refuse("partition " + in_quotes(target.label) +
                       " is here already; name it with --partition to add what it lacks");
            }
        }
        return status_;
    }

private:
    void refuse(const std::string& reason) {
        print("error: " + reason + "\n");
        status_ = some_refused;
    }

    bool may_add(const SavedPartition& saved) {
        if (picks_objects(options_)) {
            refuse("chosen keys need a partition to go to; create " + name_of(saved) +
                   " with the PIN that it had, or restore all of it");
            return false;
        }
        const emulator::Losses losses = hsm_->losses_since(saved);
        if (!losses.has_partition || options_.yes) return true;
        refuse("partition " + name_of(saved) +
               " was deleted or erased here; --list shows its objects, and --yes brings them all back");
        for (const std::string& object : losses.described) print("  Among those destroyed since: " + object + "\n");
        return false;
    }

    void add(const std::vector<const SavedPartition*>& added) {
        if (added.empty()) return;
        const std::vector<CK_SLOT_ID> slots = hsm_->restore_partitions(added);
        for (std::size_t i = 0; i < added.size(); i++) {
            const SavedPartition& saved = *added[i];
            if (saved.record.is_deleted) continue;
            slots_[saved.slot] = slots[i];
            const auto objects = std::ranges::count_if(open_objects(saved, {saved.slot, saved.record.serial}),
                                                       std::not_fn(emulator::is_duty_record));
            print("Restored partition " + name_of(saved) + " in slot " + std::to_string(slots[i]) +
                  ". Objects: " + std::to_string(objects) + ".\n");
            if (slots[i] != saved.slot && !hsm_->clients().empty())
                print("Its slot is new, so give it to its clients again with `clhsm client assign`.\n");
        }
    }

    void restore_files(const emulator::Backup::Files& files) {
        const admin::RestoredFiles restored = hsm_->restore_files(files, slots_);
        if (!restored.clashing.empty())
            print("This home has another " + restored.clashing +
                  ", so the backup's authority and clients are left out.\n");
        for (const std::string& name : restored.names)
            print(
                "Restored " + name +
                (name == restored.client_list ? ". It lacks any revocation since; see `clhsm client list`.\n" : ".\n"));
    }

    void merge(const SavedPartition& saved, const PartitionInfo& target) {
        const Secret pin = read_pin_of(CKU_CRYPTO_OFFICER, options_);
        const std::optional<admin::ObjectFilter> only = picked_by(options_);
        const auto merged = hsm_->log_in(target, CKU_CRYPTO_OFFICER, pin)->merge(saved, pin, only, options_.yes);
        if (!merged) {
            throw std::runtime_error(
                "partition " + in_quotes(target.label) +
                " is another one than the backup's, with another PIN; rename it, and restore again");
        }
        const emulator::MergeResult& result = *merged;
        print("Partition " + in_quotes(target.label) +
              " is here already. Objects added to it: " + std::to_string(result.added.size()) + ".\n");
        for (const std::string& object : result.added) print("Added " + object + "\n");
        for (const std::string& object : result.left_out) refuse("left out " + object);
        if (picks_objects(options_) && result.wanted == 0)
            refuse("the backup has no such object; --list shows what it has");
    }

    const RestoreOptions& options_;
    Administrator hsm_;
    std::map<CK_SLOT_ID, CK_SLOT_ID> slots_; // where each of the backup's partitions is here
    ExitStatus status_ = all_good;
};

} // namespace

ExitStatus restore(const RestoreOptions& options) {
    if (picks_objects(options)) filter_of(options);
    const emulator::Backup backup = read_backup(options);
    std::vector<SavedPartition> saved = emulator::read_saved_partitions(backup.partitions, backup.format);
    if (!options.partition.empty()) {
        std::erase_if(saved, [&](const SavedPartition& one) {
            return one.record.is_deleted || text_of(one.record.label) != options.partition;
        });
        if (saved.empty()) throw std::runtime_error("the backup has no partition " + in_quotes(options.partition));
    }
    if (!options.only_lists) return Restoring(options).run(saved, backup);

    for (const SavedPartition& one : saved) {
        if (!one.record.is_deleted) list(options, one);
    }
    for (const auto& file : backup.files) print("The server's " + printable(file.first) + "\n");
    return all_good;
}

} // namespace clhsm::cli

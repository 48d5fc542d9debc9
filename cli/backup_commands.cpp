#include "cli/connection.h"
#include "cli/home.h"
#include "cli/list_filter.h"
#include "cli/pin.h"
#include "emulator/mirror.h"
#include "emulator/store/backup_file.h"
#include "support/whole_file.h"

#include <iostream>

namespace clhsm::cli {
namespace {

using emulator::SavedPartition;

Secret read_backup(const Options& options) {
    InputFile input(options.file);
    const Secret file = input.read_all(emulator::max_backup_size);
    const auto naming_file = [&](const auto& step) {
        try {
            return step();
        } catch (const std::runtime_error& error) {
            throw std::runtime_error(input.name() + ": " + error.what());
        }
    };
    naming_file([&] { emulator::check_backup(file); });
    const Secret words = read_pin(passphrase, options.passphrase_file);
    return naming_file([&] { return emulator::open_backup(file, words); });
}

// The partition here that a saved one is, or whose name it has.
std::optional<StoredPartition> counterpart(const std::vector<StoredPartition>& present, const SavedPartition& saved) {
    for (const bool by_serial : {true, false}) {
        for (const StoredPartition& here : present) {
            if (by_serial ? here.record.serial == saved.record.serial : here.record.label == saved.record.label)
                return here;
        }
    }
    return std::nullopt;
}

// Returns whether nothing was left out.
bool merge(Home& home, const Options& options, const SavedPartition& saved, const StoredPartition& target) {
    const Secret pin = read_pin_of(CKU_CRYPTO_OFFICER, options);
    const emulator::Login officer = authenticate(home.store(), target.slot, CKU_CRYPTO_OFFICER, pin);
    const std::optional<emulator::Login> source =
        saved.record.serial == officer.serial ? officer : try_pin(saved.slot, saved.record, CKU_CRYPTO_OFFICER, pin);
    if (!source) {
        throw std::runtime_error("partition " + in_quotes(target.label()) +
                                 " is another one than the backup's, with another PIN; rename it, and restore again");
    }
    const AdministrationLock lock;
    const emulator::MergeResult result = merge_objects(home.store(), officer, saved, *source);
    print("Partition " + in_quotes(target.label()) +
          " is here already. Objects added to it: " + std::to_string(result.added) + ".\n");
    for (const std::string& object : result.left_out) print("error: left out " + object + "\n");
    return result.left_out.empty();
}

} // namespace

ExitStatus backup(const Options& options) {
    Home home(options);
    const bool takes_all = options.partition.empty() && !home.partitions().empty();
    const std::vector<StoredPartition> chosen = takes_all ? home.partitions() : std::vector{home.partition()};
    if (std::filesystem::exists(std::filesystem::symlink_status(options.file))) refuse_existing(options.file);
    const Secret words = read_pin(passphrase, options.passphrase_file, PinAge::fresh);
    const Bytes contents = save_partitions(home.store(), takes_all ? std::nullopt : std::optional(chosen.front().slot));
    write_whole_file(options.file, emulator::seal_backup(contents, words), IfPresent::refuse);

    for (const StoredPartition& partition : chosen) {
        print("Backed up partition " + in_quotes(partition.label()) + " to " + in_quotes(options.file) + ".\n");
        try {
            emulator::Change change(home.store(), {partition.slot, partition.record.serial});
            change.log("backed-up", in_quotes(options.file));
            change.commit();
        } catch (const emulator::Error& error) { // a full or read-only disk is when a backup is most wanted
            std::cerr << "clhsm: the backup is good, but could not be logged: " << error.what() << '\n';
        }
    }
    return all_good;
}

ExitStatus partition_clone(const Options& options) {
    Home home(options);
    const StoredPartition partition = home.partition();
    std::error_code absent;
    if (std::filesystem::equivalent(home.path(), options.file, absent))
        throw std::runtime_error("--to names this home itself");
    const Bytes contents = save_partitions(home.store(), partition.slot);
    emulator::Store other(options.file);
    const bool has_changed = mirror_partition(other, emulator::read_saved_partitions(contents).at(0));
    if (has_changed) {
        emulator::Change change(home.store(), {partition.slot, partition.record.serial});
        change.log("partition-cloned", in_quotes(options.file));
        change.commit();
    }
    print((has_changed ? "Cloned partition " : "Nothing is new in partition ") + in_quotes(partition.label()) +
          (has_changed ? " to " : " for ") + in_quotes(options.file) + ".\n");
    return all_good;
}

ExitStatus restore(const Options& options) {
    const Secret contents = read_backup(options);
    std::vector<SavedPartition> saved = emulator::read_saved_partitions(contents);
    if (!options.partition.empty()) {
        std::erase_if(saved, [&](const SavedPartition& one) {
            return one.record.is_deleted || text_of(one.record.label) != options.partition;
        });
        if (saved.empty()) throw std::runtime_error("the backup has no partition " + in_quotes(options.partition));
    }

    Home home(options);
    std::vector<std::pair<const SavedPartition*, StoredPartition>> merged;
    {
        const AdministrationLock lock;
        const std::vector<StoredPartition> present = home.partitions();
        std::vector<const SavedPartition*> added;
        for (const SavedPartition& one : saved) {
            // A deleted partition's log matters only where the whole store is being brought back.
            if (one.record.is_deleted && !present.empty()) continue;
            if (const auto target = counterpart(present, one)) {
                merged.emplace_back(&one, *target);
            } else {
                added.push_back(&one);
            }
        }
        const std::vector<CK_SLOT_ID> slots = restore_partitions(home.store(), added);
        for (std::size_t i = 0; i < added.size(); i++) {
            if (added[i]->record.is_deleted) continue;
            print("Restored partition " + in_quotes(text_of(added[i]->record.label)) + " in slot " +
                  std::to_string(slots[i]) + ". Objects: " + std::to_string(added[i]->objects.size()) + ".\n");
        }
    }

    // Each has a PIN of its own, and trying one on all would count against the others.
    if (merged.size() > 1) {
        for (const auto& entry : merged)
            print("error: partition " + in_quotes(entry.second.label()) +
                  " is here already; name it with --partition to add what it lacks\n");
        return some_refused;
    }
    return merged.empty() || merge(home, options, *merged.front().first, merged.front().second) ? all_good
                                                                                                : some_refused;
}

} // namespace clhsm::cli

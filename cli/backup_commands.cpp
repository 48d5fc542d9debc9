#include "cli/connection.h"
#include "cli/home.h"
#include "cli/list_filter.h"
#include "cli/pin.h"
#include "emulator/backup.h"
#include "emulator/store/backup_file.h"
#include "support/handles.h"
#include "support/text.h"

#include <fcntl.h>
#include <unistd.h>

#include <iostream>

namespace clhsm::cli {
namespace {

using emulator::SavedPartition;

[[noreturn]] void refuse_existing(const std::string& path) {
    throw std::runtime_error(in_quotes(path) + " exists already, and is left as it is");
}

// The file gets its name only once it is whole and on the disk.
void write_new_file(const std::string& path, ByteView contents) {
    const auto require_done = [&](bool is_done) {
        if (!is_done && errno == EEXIST) refuse_existing(path);
        if (!is_done) throw std::system_error(errno, std::generic_category(), "cannot write " + in_quotes(path));
    };
    std::string temporary = path + ".XXXXXX";
    const int file = mkostemp(temporary.data(), O_CLOEXEC);
    require_done(file >= 0);
    const ScopeExit clean_up([&] {
        close(file);
        unlink(temporary.c_str());
    });
    while (!contents.empty()) {
        const ssize_t written = write(file, contents.data(), contents.size());
        require_done(written > 0);
        contents = contents.subspan(static_cast<std::size_t>(written));
    }
    require_done(fsync(file) == 0);
    // Network file systems lack the first, and FAT lacks the second.
    require_done(renameat2(AT_FDCWD, temporary.c_str(), AT_FDCWD, path.c_str(), RENAME_NOREPLACE) == 0 ||
                 (errno != EEXIST && link(temporary.c_str(), path.c_str()) == 0));
    const int folder = open(std::filesystem::absolute(path).parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) return; // one that cannot be read cannot be synced
    fsync(folder);
    close(folder);
}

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
    write_new_file(options.file, emulator::seal_backup(contents, words));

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

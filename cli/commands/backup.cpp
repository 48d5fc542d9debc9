#include "cli/access/home.h"
#include "cli/access/server_files.h"
#include "cli/input/pin.h"
#include "cli/output/list_filter.h"
#include "emulator/replication/mirror.h"
#include "support/whole_file.h"

#include <iostream>

namespace clhsm::cli {

ExitStatus backup(const Options& options) {
    Home home(options);
    const bool takes_all = options.partition.empty() && !home.partitions().empty();
    std::vector<StoredPartition> chosen = takes_all ? home.partitions() : std::vector{home.partition()};
    if (std::filesystem::exists(std::filesystem::symlink_status(options.file))) refuse_existing(options.file);
    const Secret words = read_pin(passphrase, options.passphrase_file, PinAge::fresh);
    emulator::check_new_passphrase(words);

    std::vector<std::string> damage;
    const auto pass_over = [&](CK_SLOT_ID slot, const emulator::Error& error) {
        std::erase_if(chosen, [&](const StoredPartition& one) { return one.slot == slot; });
        if (chosen.empty()) throw error;
        damage.push_back("error: left out slot " + std::to_string(slot) + ": " + error.what() + "\n");
    };
    const Bytes contents =
        save_partitions(home.store(), takes_all ? std::nullopt : std::optional(chosen.front().slot), pass_over);
    // Whoever gets one partition must not get the authority over all.
    const emulator::Backup::Files files = takes_all ? read_server_files(home.path()) : emulator::Backup::Files();
    write_whole_file(options.file, emulator::seal_backup(contents, files, words), IfPresent::refuse);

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
    for (const auto& file : files) print("Backed up " + file.first + ".\n");
    for (const std::string& line : damage) print(line);
    return damage.empty() ? all_good : some_refused;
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

} // namespace clhsm::cli

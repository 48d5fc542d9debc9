#include "cli/commands/backup.h"

#include "cli/access/administrator.h"
#include "cli/input/pin.h"
#include "cli/output/list_filter.h"
#include "support/whole_file.h"

#include <iostream>

namespace clhsm::cli {

ExitStatus backup(const BackupOptions& options) {
    const Administrator hsm(options);
    const bool takes_all = options.partition.empty() && !hsm.partitions().empty();
    const std::optional<admin::PartitionInfo> only = takes_all ? std::nullopt : std::optional(hsm.partition());
    if (std::filesystem::exists(std::filesystem::symlink_status(options.file))) refuse_existing(options.file);
    const admin::SealedBackup made = hsm->back_up(only, read_pin(passphrase, options.passphrase_file, PinAge::fresh));
    write_whole_file(options.file, made.file, IfPresent::refuse);

    std::string log_fault = made.log_fault;
    for (const admin::PartitionInfo& partition : made.partitions) {
        print("Backed up partition " + in_quotes(partition.label) + " to " + in_quotes(options.file) + ".\n");
        try {
            hsm->log_departure(partition, "backed-up", options.file);
        } catch (const emulator::Error& error) { // a full or read-only disk is when a backup is most wanted
            log_fault = error.what();
        }
    }
    if (!log_fault.empty())
        std::cerr << "clhsm: the backup is good, but could not be logged: " << printable(log_fault) << '\n';
    for (const std::string& name : made.server_files) print("Backed up " + name + ".\n");
    if (!made.recovery_key.empty())
        print("It opens only with the recovery key " + printable(made.recovery_key) + ".\n");
    for (const auto& [slot, reason] : made.left_out)
        print("error: left out slot " + std::to_string(slot) + ": " + reason + "\n");
    return made.left_out.empty() ? all_good : some_refused;
}

} // namespace clhsm::cli

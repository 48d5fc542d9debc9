// The files beside the store that a server needs: its authority, its own certificate, its clients, its group and
// its settings.
#pragma once

#include "emulator/store/backup_file.h"
#include "network/trust/wrong_pins.h"

#include <filesystem>

namespace clhsm::cli {

emulator::Backup::Files read_server_files(const std::filesystem::path& home);

// Replaces nothing, so that no revoked client comes back. `slots` says where the backup's partitions are now.
void restore_server_files(const std::filesystem::path& home, const emulator::Backup::Files& files,
                          const std::map<std::uint64_t, std::uint64_t>& slots);

bool has_clients(const std::filesystem::path& home);

// Unlocks clients on this member, which tells the others. Returns whether any had wrong PINs.
bool forget_wrong_pins(const std::filesystem::path& home,
                       const std::function<bool(const network::WrongPins::Key&)>& is_chosen);

} // namespace clhsm::cli

// The files beside the store that a server needs: its authority, its own certificate, its clients and its settings.
#pragma once

#include "emulator/store/backup_file.h"

#include <filesystem>

namespace clhsm::cli {

emulator::Backup::Files read_server_files(const std::filesystem::path& home);

// Replaces nothing, so that no revoked client comes back. `slots` says where the backup's partitions are now.
void restore_server_files(const std::filesystem::path& home, const emulator::Backup::Files& files,
                          const std::map<std::uint64_t, std::uint64_t>& slots);

bool has_clients(const std::filesystem::path& home);

} // namespace clhsm::cli

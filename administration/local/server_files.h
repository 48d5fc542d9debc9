// The files beside the store that a server needs: its authority, its own certificate, its clients, its group and
// its settings.
#pragma once

#include "administration/types.h"

namespace clhsm::admin {

emulator::Backup::Files read_server_files(const std::filesystem::path& home);
RestoredFiles restore_server_files(const std::filesystem::path& home, const emulator::Backup::Files& files,
                                   const std::map<CK_SLOT_ID, CK_SLOT_ID>& slots);

} // namespace clhsm::admin

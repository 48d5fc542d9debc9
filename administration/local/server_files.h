// The files beside the store that a server needs: its authority, its own certificate, its clients, its group and
// its settings.
#pragma once

#include "administration/types.h"

namespace clhsm::admin {

// From its member.pem. Empty if it has none.
std::string member_name_of(const std::filesystem::path& home);

emulator::Backup::Files read_server_files(const std::filesystem::path& home);
RestoredFiles restore_server_files(const std::filesystem::path& home, const emulator::Backup::Files& files,
                                   const std::map<CK_SLOT_ID, CK_SLOT_ID>& slots);

} // namespace clhsm::admin

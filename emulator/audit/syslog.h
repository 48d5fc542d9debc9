#pragma once

#include "emulator/store/records.h"

#include <filesystem>

namespace clhsm::emulator {

// For entries that have just been committed, if the home's clhsm.toml names a socket. It waits 0.1 s at most.
void send_to_syslog(const std::filesystem::path& home,
                    const std::vector<std::pair<CK_SLOT_ID, AuditEntry>>& entries) noexcept;

// Of this process, since it began.
std::uint64_t entries_lost_to_syslog();

} // namespace clhsm::emulator

// The encrypted, authenticated file that holds a backup. docs/store.md gives the format.
#pragma once

#include "support/bytes.h"

namespace clhsm::emulator {

constexpr std::uint64_t backup_format_version = 1;
constexpr std::size_t max_backup_size = std::size_t{1} << 30;

// These throw std::runtime_error, which tells a file that is cut short from one that is changed, and both from a
// wrong passphrase.
Bytes seal_backup(ByteView contents, ByteView passphrase);
// All that can be checked without the passphrase.
void check_backup(ByteView file);
Secret open_backup(ByteView file, ByteView passphrase);

} // namespace clhsm::emulator
